// What ONNX Runtime's optimizer makes of the normalizations, activations and products of
// transformers.
#include "converter/onnx/ops/op_table.h"
#include "ir/builders/functions.h"
#include "ir/builders/layers.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

constexpr float kFusedEpsilon = 1e-12F;

Value PlusOptional(Value x, Value addend) { return addend ? x + addend : x; }

Value GeluOf(Value x, bool by_tanh) { return Build(ops::kGelu, {x}, {kApproximate(by_tanh)}); }

Value Translated(Operation& op, std::string_view name) {
  return AsTensor(OpTable().Find(name)->translate(op).data[0], "the result");
}

Value LayerNorm(Operation& op, Value x, Value scale, Value shift) {
  const Value standard =
      Standardize(Cast(x, DType::kF32), {-1}, op.Float("epsilon", kFusedEpsilon));
  return PlusOptional(Cast(standard, x.dtype()) * scale, shift);
}

// The two outputs between the result and the sum are for training.
Values SkipLayerNormalization(Operation& op) {
  const Value sum = PlusOptional(op[0] + op[1], op.Optional(4));
  return {LayerNorm(op, sum, op[2], op.Optional(3)), {}, {}, sum};
}

Values SkipSimplifiedLayerNormalization(Operation& op) {
  const Value sum = PlusOptional(op[0] + op[1], op.Optional(3));
  const Value x = Cast(sum, DType::kF32);
  const Value scaled = x * Rsqrt(Mean(Square(x), {-1}) + op.Float("epsilon", kFusedEpsilon));
  return {Cast(scaled, sum.dtype()) * op[2], {}, {}, sum};
}

// Its second output has the length of each sequence, for Attention.
Values EmbedLayerNormalization(Operation& op) {
  // It only says whether the second output is there.
  op.Ignore({"mask_index_type"});
  const Value ids = op[0];
  const Value positions = op.Optional(8) ? op[8] : Iota(op.graph(), DType::kI32, ids.dim(1), 1, 2);
  Value sum = Gather(op[2], ids, 0) + Gather(op[3], positions, 0);
  if (op.Optional(1)) sum = sum + Gather(op[4], op[1], 0);
  const Value lengths = op.Optional(7)
                            ? Sum(Cast(Equal(op[7], Scalar(op[7], 1)), DType::kI32), {1}, false)
                            : Filled(op.graph(), {DType::kI32, {ids.dim(0)}}, 0);
  return {LayerNorm(op, sum, op[5], op[6]), lengths, sum};
}

Value FusedMatMul(Operation& op) {
  const auto operand = [&](int64_t index, std::string_view flag) {
    const Value x = op[index];
    if (!op.Flag(flag)) return x;
    // The first axis moves behind the batch.
    return Transpose(x, Range(1, x.rank() - 1) + Ints{0, x.rank() - 1});
  };
  const Value a = operand(0, "transBatchA");
  const Value b = operand(1, "transBatchB");
  const Value y =
      MatMul(a, b, op.Flag("transA") && a.rank() > 1, op.Flag("transB") && b.rank() > 1);
  const double alpha = op.Float("alpha", 1);
  return alpha == 1 ? y : y * alpha;
}

Value FusedGemm(Operation& op) {
  const std::string_view activation =
      op.Choice("activation", {"Relu", "LeakyRelu", "Sigmoid", "Tanh"});
  const Value y = Translated(op, "Gemm");
  if (activation == "LeakyRelu") return LeakyRelu(y, op.Float("activation_alpha", 0.01F));
  return activation == "Relu" ? Relu(y) : activation == "Tanh" ? Tanh(y) : Logistic(y);
}

}  // namespace

List<OpRow> FusedOps() {
  return {
      {"SimplifiedLayerNormalization",
       [](Operation& op) { return Translated(op, "RMSNormalization"); }},
      {"com.microsoft.SkipLayerNormalization", SkipLayerNormalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization", SkipSimplifiedLayerNormalization},
      {"com.microsoft.EmbedLayerNormalization", EmbedLayerNormalization},

      {"com.microsoft.Gelu", [](Operation& op) { return GeluOf(op[0], false); }},
      {"com.microsoft.BiasGelu", [](Operation& op) { return GeluOf(op[0] + op[1], false); }},
      {"com.microsoft.FastGelu",
       [](Operation& op) { return GeluOf(PlusOptional(op[0], op.Optional(1)), true); }},
      {"com.microsoft.QuickGelu",
       [](Operation& op) { return op[0] * Logistic(op[0] * op.Float("alpha", 1.702F)); }},

      {"com.microsoft.FusedMatMul", FusedMatMul},
      {"com.microsoft.TransposeMatMul", FusedMatMul},
      {"com.microsoft.FusedGemm", FusedGemm, "Relu, LeakyRelu, Sigmoid or Tanh"},
  };
}

}  // namespace liteconv::onnx
