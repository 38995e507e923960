// A program as it was written against the last release. It has to compile unchanged, so it uses
// nothing that came later.
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "converter/convert.h"
#include "converter/quantize/options.h"
#include "converter/source/import_options.h"
#include "gmock/gmock.h"
#include "ir/dim.h"
#include "ir/list.h"
#include "ir/refusal.h"
#include "ir/strings.h"
#include "ir/type.h"
#include "passes/platform.h"

namespace {

using liteconv::ConvertOptions;
using liteconv::ConvertSummary;
using liteconv::List;
using testing::HasSubstr;

constexpr const char* kModel = "testdata/tiny_cnn.pbtxt";

std::string Scratch(const std::string& name) { return testing::TempDir() + "/" + name; }

TEST(ReleasedInterface, ConvertsWithEveryOptionSpeltOut) {
  std::ostringstream log;
  const ConvertOptions options{
      .import = {.inputs = {},
                 .outputs = {},
                 .shapes = {{"image", {1, 8, 8, 1}}},
                 .signature = "",
                 .tags = {}},
      .quantize = {.mode = liteconv::QuantizeMode::kNone,
                   .calibration = "",
                   .io_type = std::nullopt,
                   .keep_float = {},
                   .progress = [](int64_t, int64_t) {}},
      .input_scales = List<liteconv::InputScale>(),
      .platform = {.target = liteconv::Target::kMicro, .runtime = liteconv::ParseRelease("2.13")},
      .c_array = Scratch("model.h"),
      .channels_last = false,
      .verify = true,
      .disabled_rules = {"merge-transposes"},
      .print_after = {"import"},
      .log = &log};
  const absl::StatusOr<ConvertSummary> summary =
      liteconv::Convert(kModel, Scratch("model.tflite"), options);
  ASSERT_TRUE(summary.ok()) << summary.status();
  EXPECT_GT(summary->ops.at("CONV_2D"), 0);
  EXPECT_EQ(summary->bytes, std::filesystem::file_size(Scratch("model.tflite")));
  EXPECT_TRUE(liteconv::ParseRelease(summary->min_runtime_version).has_value());
  EXPECT_THAT(summary->notes, testing::ElementsAre(testing::StartsWith("verified by")));
  EXPECT_THAT(log.str(), HasSubstr("// after import"));
  EXPECT_TRUE(std::filesystem::exists(Scratch("model.h")));
}

TEST(ReleasedInterface, TakesASummaryApart) {
  const auto [ops, bytes, min_runtime_version, notes] =
      ConvertSummary{{{"ADD", 1}}, 2, "2.3.0", {"note"}};
  EXPECT_EQ(ops.at("ADD") + bytes, 3);
  EXPECT_EQ(min_runtime_version + notes[0], "2.3.0note");
}

TEST(ReleasedInterface, OptimizesAndTellsWrongOptionsFromRefusals) {
  EXPECT_THAT(liteconv::Optimize(kModel, {"simplify"}, {}).value(), HasSubstr("conv("));
  EXPECT_TRUE(absl::IsInvalidArgument(liteconv::Optimize(kModel, {"simplfy"}, {}).status()));
  const absl::StatusOr<int64_t> runs =
      liteconv::RunModel(kModel, Scratch("absent.npz"), Scratch("out.npz"), {});
  EXPECT_TRUE(absl::IsFailedPrecondition(runs.status()));
}

TEST(ReleasedInterface, UsesTheOptionsListsAsVectors) {
  ConvertOptions options;
  std::vector<std::string>& inputs = options.import.inputs;
  inputs.emplace_back("x");
  std::vector<liteconv::InputShape>& shapes = options.import.shapes;
  shapes.push_back({"x", {1, liteconv::kDynamicSize}});
  std::vector<liteconv::InputScale>& scales = options.input_scales;
  scales.push_back({.scale = 0.5, .zero_point = 3});

  const ConvertOptions& fixed = options;
  const std::vector<int64_t>& sizes = fixed.import.shapes.front().sizes;
  const std::vector<std::string> copy = fixed.import.inputs;
  EXPECT_EQ(sizes, (std::vector<int64_t>{1, -1}));
  EXPECT_TRUE(copy == fixed.import.inputs && fixed.import.inputs.Contains("x"));
  EXPECT_EQ(fixed.input_scales.at(0).zero_point, 3);

  std::vector<std::string> assigned;
  assigned = options.import.inputs;
  const std::vector<std::string>& read = fixed.import.inputs;
  EXPECT_EQ(assigned, read);
}

TEST(ReleasedInterface, KeepsTheTypesThatTheOptionsExpose) {
  using liteconv::DType;
  const liteconv::Platform gpu{.target = liteconv::Target::kGpu};
  EXPECT_TRUE(gpu.Has(liteconv::Feature::kGelu));
  EXPECT_FALSE(gpu.Has(liteconv::Feature::kBroadcastTo));
  EXPECT_LT((liteconv::Release{2, 9, 1}), (liteconv::Release{2, 10}));
  EXPECT_EQ(liteconv::kMostConcatenated + liteconv::kMostSplitParts + liteconv::kMostDelegatedAxes,
            15);
  EXPECT_EQ(static_cast<int>(DType::kString), 12);
  EXPECT_EQ(liteconv::Cat(liteconv::Type{DType::kI8, {liteconv::Dim::Symbol("N") + 1, 3}}),
            "i8[N+1,3]");
  EXPECT_THROW(liteconv::Ints{1}[1], liteconv::Refusal);
}

}  // namespace
