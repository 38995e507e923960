#include "ir/execute/executor.h"

#include <cmath>

#include "ir/base/testing.h"
#include "ir/text_form/parser.h"

namespace liteconv {
namespace {

// The sizes are no multiples of a vector's lanes, or of a tile's rows.
constexpr std::string_view kInputs = R"(
  input image: f32[2,9,7,37]
  input rows: f32[3,13,19]
  input others: f32[3,19,35]
)";

class EachOp : public testing::TestWithParam<const char*> {};

TEST_P(EachOp, AgreesWithTheEvaluatorOnEveryInstructionSet) {
  const Model model = Parse(Cat("graph g {", kInputs, GetParam(), "\n output y = %y }"));
  const Graph& graph = *model.graphs[0];
  for (const VectorKernels& kernels : SupportedVectorKernels()) {
    Executor executor(kernels);
    // The second run finds the weights prepared.
    for (const uint64_t seed : {1, 2}) {
      const List<Tensor> inputs = RandomInputs(graph, seed);
      EXPECT_LT(RelativeError(executor.Run(graph, inputs)[0], Evaluate(graph, inputs)[0]), 2e-6)
          << "with panels of " << kernels.panel_width;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Executor, EachOp,
    testing::Values(
        "%y = conv(image, f32[21,3,2,37]{random}, f32[21]{random}, strides=[2,1], dilations=[1,2],"
        "          low=[1,0], high=[2,1])",
        "%y = conv(image, f32[37,3,3,1]{random}, f32[37]{random}, strides=[1,2], dilations=[1,1],"
        "          low=[1,1], high=[1,1])",
        "%y = conv(image, f32[74,1,1,1]{random}, f32[74]{random}, strides=[1,1], dilations=[1,1],"
        "          low=[0,0], high=[0,0])",
        "%y = conv(rows, f32[5,3,19]{random}, f32[5]{0}, strides=[2], dilations=[1], low=[1],"
        "          high=[1])",
        "%y = fully_connected(rows, f32[41,19]{random}, f32[41]{random})",
        "%w = dequantize(i8[41,19]{random}, f32[41,1]{random}, i32[]{0})\n"
        "%y = fully_connected(rows, %w, f32[41]{random})",
        "%w = dequantize(i8[41,19]{random}, f32[]{0.5}, i32[]{3})\n"
        "%y = fully_connected(rows, %w, f32[41]{random})",
        "%y = batch_matmul(rows, others, adj_x=false, adj_y=false)",
        "%y = batch_matmul(others, rows, adj_x=true, adj_y=true)",
        "%y = batch_matmul(rows, f32[19,5]{random}, adj_x=false, adj_y=false)",
        "%y = batch_matmul(f32[2,1,4,13]{random}, rows, adj_x=false, adj_y=false)",
        "%y = add(image, f32[37]{random})", "%y = sub(f32[2,1,7,1]{random}, image)",
        "%y = mul(image, image)", "%y = div(image, f32[]{3})", "%y = max(image, f32[9,1,1]{0.5})",
        "%y = min(rows, f32[3,1,19]{random})", "%y = squared_difference(rows, f32[13,1]{random})",
        "%y = exp(rows)", "%y = logistic(rows)", "%y = tanh(rows)", "%y = erf(rows)",
        "%y = gelu(rows, approximate=false)", "%y = gelu(rows, approximate=true)",
        "%y = hard_swish(rows)", "%y = clamp(rows, min=-1, max=inf)", "%y = softmax(rows, axis=2)",
        "%y = fake_quant(rows, f32[]{0.0078125}, i32[]{-20}, lowest=-128, highest=127,"
        "                ties_up=false)",
        "%y = mean(image, axes=[1,2], keep_dims=false)", "%y = sum(rows, axes=[2], keep_dims=true)",
        "%y = max_pool(image, window=[1,3,3,1], strides=[1,2,2,1], low=[0,1,1,0], high=[0,1,1,0])",
        "%y = avg_pool(image, window=[1,3,2,1], strides=[1,1,2,1], low=[0,1,0,0], "
        "high=[0,1,1,0])"));

TEST(Executor, KeepsInfinitiesAndNaN) {
  const Tensor x = Tensor::Of<float>(DType::kF32, {5}, {-INFINITY, -200, NAN, 200, INFINITY});
  for (const char* op : {"exp", "logistic", "tanh", "erf"}) {
    const Model model = Parse(Cat("graph g { input x: f32[5] %y = ", op, "(x) output y = %y }"));
    const Graph& graph = *model.graphs[0];
    for (const VectorKernels& kernels : SupportedVectorKernels()) {
      EXPECT_LT(RelativeError(Executor(kernels).Run(graph, {x})[0], Evaluate(graph, {x})[0]), 1e-6)
          << op;
    }
  }
}

TEST(Executor, RoundsEachRowOfAHybridLayersInputToItsOwnRange) {
  const Model model = Parse(R"(graph g {
    input x: f32[2,2]
    %y = fully_connected(x, f32[1,2]{0,1}, f32[1]{0})
    output y = %y
  })");
  const Tensor x = Tensor::Of<float>(DType::kF32, {2, 2}, {255, 0.75, 2550, 24});
  const auto is_hybrid = [](const Node& node) { return node.operands().size() == 3; };
  EXPECT_THAT(Executor().Run(*model.graphs[0], {x}, nullptr, is_hybrid)[0].values<float>(),
              testing::ElementsAre(1, 20));
}

}  // namespace
}  // namespace liteconv
