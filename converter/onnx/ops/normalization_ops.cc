// Normalizations.
#include <cfloat>

#include "converter/onnx/ops/op_table.h"
#include "ir/builders/functions.h"
#include "ir/builders/layers.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

double Epsilon(Operation& op) { return op.Float("epsilon", 1e-5F); }

// The input, in the type in which its statistics are computed.
Value Stashed(Operation& op) {
  const DType dtype = op.ElementType("stash_type", DType::kF32);
  return Holds(op[0].dtype(), dtype) ? op[0] : Cast(op[0], dtype);
}

// Applies the second and third operands along axis 1.
Value ScaleAndShift(Operation& op, Value x) {
  const auto along = [&](Value vector) { return AlongAxis(Cast(vector, x.dtype()), 1, x.rank()); };
  return x * along(op[1]) + along(op[2]);
}

Values BatchNormalization(Operation& op) {
  const Value x = op[0];
  const double momentum = op.Float("momentum", 0.9F);
  Require(op.Flag("spatial", true), "statistics per position are not supported");
  const bool is_training = op.opset() < 7    ? !op.Flag("is_test")
                           : op.opset() < 14 ? op.output_count() > 1
                                             : op.Flag("training_mode");
  if (!is_training) {
    const Value batch = x.rank() == 1 ? Unsqueeze(x, {1}) : x;
    return {Reshape(BatchNorm(batch, {op[1], op[2], op[3], op[4], Epsilon(op)}, 1), x.shape())};
  }
  const Ints axes = OtherAxes({1}, x.rank());
  const auto updated = [&](Value running, Value current) {
    return running * momentum + Cast(Flatten(current), running.dtype()) * (1 - momentum);
  };
  return {ScaleAndShift(op, Standardize(x, axes, Epsilon(op))), updated(op[3], Mean(x, axes)),
          updated(op[4], Mean(Square(x - Mean(x, axes)), axes))};
}

Value InstanceNormalization(Operation& op) {
  return ScaleAndShift(op, Standardize(op[0], Range(2, op[0].rank()), Epsilon(op)));
}

// Before opset 21, scale and bias were per group.
Value GroupNormalization(Operation& op) {
  const Value x = op[0];
  const Dims shape = {x.dim(0), op.Int("num_groups"), -1};
  const Value groups =
      Cast(Standardize(ReshapeInferring(Stashed(op), shape), {2}, Epsilon(op)), x.dtype());
  return op.opset() < 21 ? Reshape(ScaleAndShift(op, groups), x.shape())
                         : ScaleAndShift(op, Reshape(groups, x.shape()));
}

Ints TrailingAxes(Operation& op) { return Range(op.Axis(op[0].rank(), -1), op[0].rank()); }

Values LayerNormalization(Operation& op) {
  const Value x = Stashed(op);
  const Ints axes = TrailingAxes(op);
  const Value mean = Mean(x, axes);
  const Value centred = x - mean;
  const Value inverse_deviation = Rsqrt(Mean(Square(centred), axes) + Epsilon(op));
  const Value scaled = Cast(centred * inverse_deviation, op[0].dtype()) * op[1];
  return {op.Optional(2) ? scaled + op[2] : scaled, mean, inverse_deviation};
}

Value RmsNormalization(Operation& op) {
  const Value x = Stashed(op);
  return Cast(x * Rsqrt(Mean(Square(x), TrailingAxes(op)) + Epsilon(op)), op[1].dtype()) * op[1];
}

// Zeros stay zeros.
Value LpNormalization(Operation& op) {
  const Value x = op[0];
  const Ints axes = {op.Axis(x.rank(), -1)};
  const int64_t p = op.Int("p", 2);
  Require(p == 1 || p == 2, "p is neither 1 nor 2");
  return x / Max(p == 1 ? Sum(Abs(x), axes) : Sqrt(Sum(Square(x), axes)), Scalar(x, FLT_MIN));
}

Value MeanVarianceNormalization(Operation& op) {
  // An empty list means all axes.
  const Ints axes = op.Has("axes") ? op.IntList("axes", Range(op[0].rank())) : Ints{0, 2, 3};
  const Value centred = op[0] - Mean(op[0], axes);
  return centred / (Sqrt(Mean(Square(centred), axes)) + op.Float("epsilon", 1e-9F));
}

Value ResponseNormalization(Operation& op) {
  const int64_t size = op.Int("size");
  Require(size > 0, "its size is not positive");
  return LocalResponseNorm(op[0], 1, (size - 1) / 2, size / 2, op.Float("bias", 1),
                           op.Float("alpha", 0.0001F) / static_cast<double>(size),
                           op.Float("beta", 0.75F));
}

}  // namespace

List<OpRow> NormalizationOps() {
  return {
      {"BatchNormalization", BatchNormalization},
      {"InstanceNormalization", InstanceNormalization},
      {"GroupNormalization", GroupNormalization},
      {"LayerNormalization", LayerNormalization},
      {"RMSNormalization", RmsNormalization},
      {"LpNormalization", LpNormalization},
      {"MeanVarianceNormalization", MeanVarianceNormalization},
      {"LRN", ResponseNormalization},
  };
}

}  // namespace liteconv::onnx
