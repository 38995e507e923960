#include "converter/quantize/quantize.h"

#include <numbers>

#include "converter/numpy/npz.h"
#include "converter/quantize/sensitivity.h"
#include "converter/support/memory_files.h"
#include "converter/tflite/write/writer.h"
#include "ir/base/testing.h"
#include "ir/evaluate/evaluator.h"
#include "ir/text_form/parser.h"
#include "ir/text_form/printer.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

constexpr std::string_view kNetwork = R"(graph g {
  input x: f32[1,4,4,8]
  %0 = conv(x, f32[16,3,3,8]{random}, f32[16]{random},
            strides=[1,1], dilations=[1,1], low=[1,1], high=[1,1]) @conv
  %1 = clamp(%0, min=0, max=inf) @relu
  %2 = conv(%1, f32[16,3,3,1]{random}, f32[16]{random},
            strides=[1,1], dilations=[1,1], low=[1,1], high=[1,1]) @depthwise
  %3 = add(%2, f32[16]{random}) @shift
  %4 = reshape(%3, shape=[1,256]) @flat
  %5 = fully_connected(%4, f32[4,256]{random}, f32[4]{random}) @dense
  output y = %5
})";

std::string FileOf(Model& model) {
  const auto write = [&](Output& output) { tflite::Write(model, {}, output); };
  return std::string(MemoryFiles().Draft(write).text());
}

class EachMode : public testing::TestWithParam<QuantizeMode> {};

TEST_P(EachMode, ThePrintedGraphSaysAllThatTheWriterNeeds) {
  MemoryFiles files;
  files.Put("x.npz", Bytes::Own(ToNpz({{"x", RandomTensor(DType::kF32, {3, 4, 4, 8}, 0)}})));
  Model model = Parse(kNetwork);
  QuantizeModel(model, {.mode = GetParam(), .calibration = "x.npz"}, {}, files);
  Model reread = Parse(Print(model));
  Model unquantized = Parse(kNetwork);

  const std::string file = FileOf(model);
  EXPECT_TRUE(FileOf(reread) == file);
  EXPECT_LT(file.size(), FileOf(unquantized).size());
}

INSTANTIATE_TEST_SUITE_P(Quantize, EachMode,
                         testing::Values(QuantizeMode::kFloat16, QuantizeMode::kDynamic,
                                         QuantizeMode::kInt8, QuantizeMode::kInt16x8));

TEST(Workbench, GivesEachOutputsErrorAndNamesTheLayersBehindIt) {
  const Model model = Parse(R"(graph g {
    input x: f32[4,32]
    %a = fully_connected(x, f32[32,32]{random}, f32[32]{1000}) @rounded
    %b = fully_connected(x, f32[32,32]{random}, f32[32]{0}) @spared
    output b = %b
    output a = %a
  })");
  const Graph& graph = *model.graphs[0];
  const QuantizeOptions options;
  WeightRounder rounder;
  Workbench workbench(options, rounder, /*is_proxy=*/false);
  const Samples samples = Range(8).Map([&](int64_t i) {
    return Sample{i, RandomInputs(graph, i)};
  });
  const Candidate candidate = workbench.Measured(
      {.graph = graph.Clone(),
       .options = {.keep_float = [](const Node& n) { return n.name() == "spared"; }},
       .recipe = {.precision = Precision::kDynamic},
       .trial = workbench.NewTrial(graph, samples, [](int64_t i) { return i < 2; })});

  EXPECT_EQ(candidate.error.samples, 6);
  ASSERT_EQ(candidate.error.outputs.size(), 2);
  EXPECT_EQ(candidate.error.outputs[0].output, "a");
  // Uniform weights and inputs are each off by 1/255 of their RMS. The large bias hides none of it.
  EXPECT_NEAR(candidate.error.worst(), std::numbers::sqrt2 / 255, 0.001);
  EXPECT_EQ(candidate.error.outputs[1].relative_rms, 0);
  EXPECT_THAT(WorstStages(workbench, candidate), testing::ElementsAre("rounded"));
}

}  // namespace
}  // namespace liteconv
