// What the writer makes of quantized types and of constants.
#include "converter/tflite/write/writer.h"

#include "converter/support/memory_files.h"
#include "ir/base/testing.h"
#include "ir/text_form/parser.h"
#include "schema/tflite_generated.h"

namespace liteconv::tflite {
namespace {

using testing::ElementsAre;

std::unique_ptr<fb::ModelT> WriteText(std::string_view text) {
  Model model = Parse(text);
  const Bytes file = MemoryFiles().Draft([&](Output& output) { Write(model, {}, output); });
  return fb::UnPackModel(file.data());
}

TEST(Writer, TakesEachTensorsParametersFromItsType) {
  const auto file = WriteText(R"(graph g {
    input x: f32<i16,scale=0.5>[1,3,3,2]
    %w = stored(i8[2,1,1,1]{3,4}) : f32<i8,axis=0,scale=[0.25,2]>[2,1,1,1]
    %b = stored(i64[2]{5,6}) : f32<i64,axis=0,scale=[0.125,1]>[2]
    %y = conv(x, %w, %b, strides=[1,1], dilations=[1,1], low=[0,0], high=[0,0])
        : f32<i16,scale=4>[1,3,3,2]
    output y = %y
  })");
  const fb::SubGraphT& graph = *file->subgraphs[0];
  const auto operand = [&](size_t i) -> const fb::TensorT& {
    return *graph.tensors[graph.operators[0]->inputs[i]];
  };
  EXPECT_EQ(operand(0).type, fb::TensorType::INT16);
  EXPECT_THAT(operand(0).quantization->scale, ElementsAre(0.5));
  // A depthwise kernel has its output channels last, and the scales move with them.
  EXPECT_EQ(operand(1).type, fb::TensorType::INT8);
  EXPECT_THAT(operand(1).shape, ElementsAre(1, 1, 1, 2));
  EXPECT_EQ(operand(1).quantization->quantized_dimension, 3);
  EXPECT_THAT(operand(1).quantization->scale, ElementsAre(0.25, 2));
  EXPECT_THAT(operand(1).quantization->zero_point, ElementsAre(0, 0));
  EXPECT_THAT(file->buffers[operand(1).buffer]->data, ElementsAre(3, 4));
  EXPECT_EQ(operand(2).type, fb::TensorType::INT64);
  EXPECT_THAT(graph.tensors[graph.outputs[0]]->quantization->scale, ElementsAre(4));
}

TEST(Writer, CopiesAStoredConstantThatIsAnOutput) {
  const auto file = WriteText(
      "graph g { %w = stored(u8[2]{3,4}) : f32<u8,scale=2,zero_point=1>[2] output w = %w }");
  const fb::SubGraphT& graph = *file->subgraphs[0];
  ASSERT_EQ(graph.operators.size(), 1);
  EXPECT_THAT(file->buffers[graph.tensors[graph.operators[0]->inputs[0]]->buffer]->data,
              ElementsAre(3, 4));
  EXPECT_THAT(graph.tensors[graph.outputs[0]]->quantization->zero_point, ElementsAre(1));
}

TEST(Writer, SharesEqualConstantsWhoseHashesCollide) {
  // A constant's hash is that of its bytes, which are the same for both zeros.
  const auto file = WriteText(R"(graph g { input a: f32[1] input b: i32[1]
    %0 = add(a, f32[1]{0}) %1 = add(b, i32[1]{0}) %2 = mul(a, f32[1]{0}) %3 = mul(b, i32[1]{0})
    output w = %0 output x = %1 output y = %2 output z = %3 })");
  const fb::SubGraphT& graph = *file->subgraphs[0];
  ASSERT_EQ(graph.operators.size(), 4);
  const auto constant_of = [&](size_t i) { return graph.operators[i]->inputs[1]; };
  EXPECT_NE(constant_of(0), constant_of(1));
  EXPECT_EQ(constant_of(0), constant_of(2));
  EXPECT_EQ(constant_of(1), constant_of(3));
}

TEST(Writer, RefusesTypesThatItCannotEncode) {
  const auto write_weights = [](const std::string& quantization) {
    return [=] {
      WriteText(Cat("graph g { input x: f32[1,4] %w = stored(i8[1,4]{1}) : f32", quantization,
                    "[1,4] %y = fully_connected(x, %w, f32[1]{0}) output y = %y }"));
    };
  };
  EXPECT_THAT(write_weights("<i4,scale=1>"), RefusesWith("4-bit tensors"));
  EXPECT_THAT(write_weights("<i8,axis=1,block=2,scale=[1,2]>"), RefusesWith("multiples of 32"));
}

}  // namespace
}  // namespace liteconv::tflite
