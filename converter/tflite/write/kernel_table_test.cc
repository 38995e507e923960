// The writer keeps to the kernel table.
#include "absl/strings/str_replace.h"
#include "converter/tflite/fields.h"
#include "converter/tflite/uses.h"
#include "converter/tflite/write/writer.h"
#include "gmock/gmock.h"
#include "ir/text_form/parser.h"
#include "passes/kernels/table.h"
#include "passes/kernels/versions.h"
#include "passes/pipeline.h"

namespace liteconv::tflite {
namespace {

using testing::ElementsAre;

class StringOutput : public Output {
 public:
  void Start(int64_t size) override { content_.resize(size); }
  void Write(int64_t offset, std::string_view bytes) override {
    bytes.copy(content_.data() + offset, bytes.size());
  }
  void Commit() override {}

  const fb::Model& model() const { return *fb::GetModel(content_.data()); }

 private:
  std::string content_;
};

// Legalizes and writes a graph, and returns the names of the rows of its operators. Each operator,
// described from the file, has to need the op version that the writer gave it.
List<std::string> BuiltinsFor(const std::string& body) {
  SCOPED_TRACE(body);
  Model model = Parse("graph main { " + body + " }");
  RunPasses(*model.graphs[0], {"legalize"}, {.disabled_rules = {"divide-by-root"}});
  StringOutput file;
  Write(model, {}, file);
  const fb::SubGraph& subgraph = *file.model().subgraphs()->Get(0);
  const OperatorUses uses(file.model(), subgraph, [](uint32_t /*index*/) { return std::string(); });
  return Items(subgraph.operators()).Map([&](const fb::Operator* op) {
    const fb::OperatorCode& entry = *file.model().operator_codes()->Get(op->opcode_index());
    const KernelSpec& spec = SpecOf(entry.builtin_code());
    EXPECT_EQ(OpVersion(spec, uses.Of(*op)), entry.version()) << spec.name;
    return std::string(spec.name);
  });
}

TEST(KernelTable, AnElementwiseOpIsOneOperatorInEachTypeOfItsRow) {
  for (const auto& [op, code] : OpsEncodedAs(Encoding::kPlain)) {
    if (!op->Has(kElementwise) || !op->keys.empty() || op->operands > 2) continue;
    const KernelSpec& spec = SpecOf(code);
    for (const KernelType& type : spec.types) {
      const std::string body =
          Cat("input a: ", type.dtype, "[2] input b: ", type.dtype, "[2] %0 = ", op->name,
              op->operands == 1 ? "(a)" : "(a, b)", " output y = %0");
      EXPECT_THAT(BuiltinsFor(body), ElementsAre(spec.name));
    }
  }
}

TEST(KernelTable, ATypeThatTheRowLacksIsWidened) {
  EXPECT_THAT(BuiltinsFor("input a: i16[2] %0 = neg(a) output y = %0"),
              ElementsAre("CAST", "NEG", "CAST"));
}

// A graph for each builtin that computes no IR op by itself, with `T` for the element type.
const List<std::pair<std::string, std::string>> kCoveringBuiltins = {
    {"PACK",
     "input a: T[3] input b: T[3] %0 = reshape(a, shape=[1,3]) %1 = reshape(b, shape=[1,3]) "
     "%2 = concat(%0, %1, axis=0) output y = %2"},
    {"SELECT", "input c: bool[3] input a: T[3] input b: T[3] %0 = select(c, a, b) output y = %0"},
    {"SPLIT",
     "input a: T[4] %0 = slice(a, begin=[0], shape=[2], strides=[1]) "
     "%1 = slice(a, begin=[2], shape=[2], strides=[1]) output y = %0 output z = %1"},
    {"SPLIT_V",
     "input a: T[2,6] %0 = slice(a, begin=[0,0], shape=[2,1], strides=[1,1]) "
     "%1 = slice(a, begin=[0,1], shape=[2,1], strides=[1,1]) "
     "%2 = slice(a, begin=[0,2], shape=[2,1], strides=[1,1]) "
     "%3 = slice(a, begin=[0,3], shape=[2,1], strides=[1,1]) "
     "%4 = slice(a, begin=[0,4], shape=[2,2], strides=[1,1]) "
     "output v = %0 output w = %1 output x = %2 output y = %3 output z = %4"},
    {"UNPACK",
     "input a: T[2,3] %0 = slice(a, begin=[0,0], shape=[1,3], strides=[1,1]) "
     "%1 = slice(a, begin=[1,0], shape=[1,3], strides=[1,1]) "
     "%2 = reshape(%0, shape=[3]) %3 = reshape(%1, shape=[3]) output y = %2 output z = %3"},
};

TEST(KernelTable, ACoveringBuiltinIsSelectedForExactlyTheTypesOfItsRow) {
  using enum DType;
  for (const auto& [name, body] : kCoveringBuiltins) {
    for (const DType dtype : {kBool, kI8, kU8, kI16, kI32, kI64, kF32}) {
      const List<std::string> written =
          BuiltinsFor(absl::StrReplaceAll(body, {{"T[", Cat(dtype, '[')}}));
      EXPECT_EQ(written.Contains(name), KernelNamed(name).Computes(dtype))
          << name << " of " << ToString(dtype);
      EXPECT_FALSE(written.Contains("")) << "a builtin has no row";
    }
  }
}

TEST(KernelTable, AFileTellsTheSameVersionsForOptionsAndRanks) {
  EXPECT_THAT(BuiltinsFor("input a: f32[2,3,4,5,6] %0 = transpose(a, perm=[4,3,2,1,0]) "
                          "output y = %0"),
              ElementsAre("TRANSPOSE"));
  EXPECT_THAT(BuiltinsFor("input a: f32[2,3] input i: i32[2,1] "
                          "%0 = gather(a, i, axis=1, batch_dims=1) output y = %0"),
              ElementsAre("GATHER"));
}

}  // namespace
}  // namespace liteconv::tflite
