// The rows agree with themselves, with each other, and with the IR's ops.
#include "passes/kernels/table.h"

#include <algorithm>
#include <set>

#include "gmock/gmock.h"
#include "passes/kernels/support.h"
#include "passes/kernels/versions.h"

namespace liteconv {
namespace {

using testing::UnorderedElementsAre;

// Runs `check` on every row, and names the row in a failure.
void ForEachRow(void (*check)(const KernelSpec&)) {
  ASSERT_FALSE(AllKernels().empty());
  for (const KernelSpec* spec : AllKernels()) {
    SCOPED_TRACE(spec->name);
    check(*spec);
  }
}

List<const KernelSpec*> RowsOf(const Op* op) {
  return AllKernels().Filter(
      [&](const KernelSpec* spec) { return std::ranges::count(spec->ops, op) > 0; });
}

TEST(KernelTable, HasOneRowPerName) {
  ForEachRow([](const KernelSpec& spec) { EXPECT_EQ(FindKernel(spec.name), &spec); });
  EXPECT_EQ(FindKernel("CONV"), nullptr);
}

TEST(KernelTable, KnowsTheReleaseOfEveryVersionThatItNames) {
  ForEachRow([](const KernelSpec& spec) {
    std::set<int> versions = {spec.hybrid.version, spec.hybrid.per_channel_version};
    if (!spec.substitute.rule.empty()) versions.insert(spec.substitute.version);
    if (!std::empty(spec.ops)) versions.insert(1);
    for (const KernelTypes types : {spec.types, spec.spare_types, spec.quantized.types}) {
      for (const KernelType& type : types) versions.insert(type.version);
    }
    for (const VersionStep& step : spec.versions) versions.insert(step.version);
    versions.erase(0);
    for (const int version : versions) EXPECT_TRUE(FirstRelease(spec, version)) << version;
  });
}

TEST(KernelTable, ListsReleasesInOrder) {
  ForEachRow([](const KernelSpec& spec) { EXPECT_TRUE(std::ranges::is_sorted(spec.releases)); });
}

TEST(KernelTable, GivesEachTypeOneVersion) {
  ForEachRow([](const KernelSpec& spec) {
    std::set<DType> seen;
    for (const KernelTypes types : {spec.types, spec.spare_types}) {
      for (const KernelType& type : types) {
        EXPECT_TRUE(seen.insert(type.dtype).second) << ToString(type.dtype);
      }
    }
    for (const KernelType& type : spec.quantized.types) {
      EXPECT_TRUE(seen.insert(type.dtype).second || type.version == 1) << ToString(type.dtype);
    }
  });
}

TEST(KernelTable, RaisesVersionsOnlyForConditionsThatCanBeTested) {
  ForEachRow([](const KernelSpec& spec) {
    for (const VersionStep& step : spec.versions) EXPECT_NE(step.when->test, nullptr);
    for (const Gap* gap : AllGaps(spec)) {
      EXPECT_TRUE(gap->when->test != nullptr || !gap->substitute.empty()) << gap->when->phrase;
    }
  });
}

TEST(KernelTable, DescribesQuantizedFormsCompletely) {
  ForEachRow([](const KernelSpec& spec) {
    const QuantizedForm& form = spec.quantized;
    EXPECT_EQ(form.scales == IntegerKernel::kNone, std::empty(form.types));
    for (const DType dtype : {DType::kI8, DType::kI16}) {
      const bool is_fixed = form.scales == IntegerKernel::kFixed && Contains(form.types, dtype);
      EXPECT_EQ(std::ranges::count(form.result_scales, dtype, &FixedScale::dtype), is_fixed);
    }
    const bool has_weights = !std::empty(form.constant_operands);
    EXPECT_EQ(form.accumulator.for_8_bits > 0, has_weights);
    EXPECT_EQ(form.accumulator.for_16_bits > 0, has_weights && Contains(form.types, DType::kI16));
  });
}

TEST(KernelTable, NamesResolverMethodsForMicroOnly) {
  std::set<std::string_view> methods;
  for (const KernelSpec* spec : AllKernels()) {
    for (const RuntimePart* part : {&spec->cpu, &spec->xnnpack, &spec->gpu}) {
      EXPECT_EQ(part->resolver, "") << spec->name;
    }
    const std::string_view method = spec->micro.resolver;
    EXPECT_TRUE(method.empty() || (method.starts_with("Add") && methods.insert(method).second))
        << spec->name;
  }
}

TEST(KernelTable, HasIndexTypesForEveryOpWithIndices) {
  for (const Op* op : AllOps()) {
    if (!op->Has(kIndexed)) continue;
    for (const KernelSpec* spec : RowsOf(op)) {
      EXPECT_TRUE(Contains(spec->index_types, DType::kI32)) << spec->name;
    }
  }
}

TEST(KernelTable, EncodesOneOpPerRow) {
  ForEachRow([](const KernelSpec& spec) {
    if (spec.encoding != Encoding::kCustom) EXPECT_EQ(spec.ops.size(), 1);
  });
}

TEST(KernelTable, LeavesNoDoubtWhichRowTakesANode) {
  for (const Op* op : AllOps()) {
    const auto is_general = [](const KernelSpec* spec) { return spec->chosen_for == nullptr; };
    EXPECT_LE(RowsOf(op).Filter(is_general).size(), 1) << op->name;
  }
}

TEST(KernelTable, HasARowForEveryOpThatIsNotExpandedOrOnlyATensor) {
  const List<const Op*> without = AllOps().Filter([](const Op* op) { return RowsOf(op).empty(); });
  EXPECT_THAT(without.Map([](const Op* op) { return op->name; }),
              UnorderedElementsAre("input", "output", "constant", "stored", "dims", "size",
                                   "recode", "complex", "dot_general", "erf", "softplus"));
}

}  // namespace
}  // namespace liteconv
