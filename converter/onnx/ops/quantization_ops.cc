// Quantizing and dequantizing, and the ops on quantized operands. Each of those is its float op
// between the two, from which the passes make an integer kernel.
#include "converter/onnx/ops/op_table.h"
#include "ir/constants/nibbles.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

// Shapes a scale or a zero point so that it broadcasts into `x`. A vector lies along `axis`.
Value Spread(Value parameter, Value x, int64_t axis, int64_t block_size = 0) {
  if (!parameter) return {};
  if (Product(parameter.shape()) == 1) return Reshape(parameter, {});
  axis = NormalizeAxis(axis, x.rank());
  if (block_size > 0) {
    const Dim blocks = CeilDiv(x.dim(axis), block_size);
    Require(parameter.rank() == x.rank() && MayEqual(parameter.dim(axis), blocks),
            "its scale or zero point does not have one value for each block");
    const Value repeated = Broadcast(Unsqueeze(parameter, {axis + 1}),
                                     parameter.shape().Inserting(axis + 1, block_size));
    const Value whole = Reshape(repeated, parameter.shape().With(axis, blocks * block_size));
    parameter = SliceAxis(whole, axis, 0, x.dim(axis));
  } else if (parameter.rank() == 1) {
    parameter = AlongAxis(parameter, axis, x.rank());
  }
  Require(AreCompatible({x.dtype(), BroadcastShapes(x.shape(), parameter.shape())}, x.type()),
          "its scale or zero point does not fit the tensor that it describes");
  return parameter;
}

// The real values of the operand at `index`, which its scale and its zero point follow.
Value Real(const Operation& op, int64_t index, int64_t axis = 0, int64_t block_size = 0) {
  const Value x = op[index];
  Require(IsInteger(x.dtype()), "it can only dequantize integers");
  return Dequantize(x, Spread(Cast(op[index + 1], DType::kF32), x, axis, block_size),
                    Spread(op.Optional(index + 2), x, axis, block_size));
}

// `y` quantized by the scale at `index` and the zero point after it.
Value Quantized(const Operation& op, Value y, int64_t index, DType dtype, int64_t axis = 0,
                int64_t block_size = 0) {
  const Levels nibbles = dtype == DType::kI8 ? Levels{kLowestNibble, kHighestNibble}
                                             : Levels{0, kHighestNibble - kLowestNibble};
  return Quantize(y, Spread(Cast(op[index], DType::kF32), y, axis, block_size),
                  Spread(op.Optional(index + 1), y, axis, block_size), dtype,
                  HoldsNibbles(op.Optional(index + 1)) ? nibbles : LevelsOf(dtype));
}

// Zero stands for an attribute that is not set.
DType TypeOr(Operation& op, std::string_view name, DType fallback) {
  return op.Int(name, 0) == 0 ? fallback : op.ElementType(name);
}

Value QuantizeLinear(Operation& op) {
  // It only applies to 8-bit floats.
  op.Ignore({"saturate"});
  Require(TypeOr(op, "precision", op[1].dtype()) == DType::kF32,
          "it divides in another type than float32; quantize the model from float32");
  const DType dtype = TypeOr(op, "output_dtype", op.Optional(2) ? op[2].dtype() : DType::kU8);
  return Quantized(op, Cast(op[0], DType::kF32), 1, dtype, op.Int("axis", 1),
                   op.Int("block_size", 0));
}

Value DequantizeLinear(Operation& op) {
  return Cast(Real(op, 0, op.Int("axis", 1), op.Int("block_size", 0)),
              TypeOr(op, "output_dtype", op[1].dtype()));
}

// The integers, their scale and their zero point.
Values DynamicallyQuantized(Value x) {
  const Levels levels = LevelsOf(DType::kU8);
  const auto highest = static_cast<double>(levels.highest);
  const Value zero = Scalar(x, 0);
  const Value min = Min(Reduce(ops::kReduceMin, x, Range(x.rank()), false), zero);
  const Value max = Max(Reduce(ops::kReduceMax, x, Range(x.rank()), false), zero);
  const Value scale = Select(Equal(min, max), Scalar(x, 1), (max - min) / highest);
  const Value zero_point = Cast(Round(Clamp(-min / scale, 0, highest)), DType::kU8);
  return {Quantize(x, scale, zero_point, DType::kU8, levels), scale, zero_point};
}

// The operand at `index` less its zero point. Sums of their products are exact in float up to 2^24.
Value Centred(const Operation& op, int64_t index, int64_t axis) {
  const Value x = op[index];
  return Dequantize(x, Filled(op.graph(), {DType::kF32, {}}, 1),
                    Spread(op.Optional(index + 2), x, axis));
}

// What the op `name` makes of other operands, with the attributes of `op`.
Value AsFloatOp(Operation& op, std::string_view name, const Values& operands) {
  op.SetOperands(operands);
  return AsTensor(OpTable().Find(name)->translate(op).data[0], "the result");
}

// The same, quantized by the scale at `index` and the zero point after it.
Value AsQuantizedOp(Operation& op, std::string_view name, const Values& operands, int64_t index) {
  const Operation original = op;
  const DType dtype = (op.Optional(index + 1) ? op[index + 1] : op[0]).dtype();
  return Quantized(original, AsFloatOp(op, name, operands), index, dtype);
}

// The bias of a layer whose first six operands are its input and its weights.
Value RealBias(const Operation& op, int64_t index) {
  if (!op.Optional(index)) return {};
  return Dequantize(op[index], Cast(Flatten(op[1]) * Flatten(op[4]), DType::kF32), {});
}

Value QLinearConv(Operation& op) {
  return AsQuantizedOp(op, "Conv", {Real(op, 0, 1), Real(op, 3, 0), RealBias(op, 8)}, 6);
}

Value QLinearMatMul(Operation& op) {
  return AsQuantizedOp(op, "MatMul", {Real(op, 0, -2), Real(op, 3, -1)}, 6);
}

Value ConvInteger(Operation& op) {
  return Cast(AsFloatOp(op, "Conv", {Centred(op, 0, 1), Centred(op, 1, 0)}), DType::kI32);
}

Value MatMulInteger(Operation& op) {
  return Cast(MatMul(Centred(op, 0, -2), Centred(op, 1, -1)), DType::kI32);
}

// The rest are ONNX Runtime's own, which its quantizer writes beside the standard ones.
Value QGemm(Operation& op) {
  const bool transposes = op.Flag("transB");
  Value y = MatMul(Real(op, 0), Real(op, 3, transposes ? 0 : 1), op.Flag("transA"), transposes);
  if (const Value bias = RealBias(op, 6)) y = y + bias;
  y = y * op.Float("alpha", 1);
  return op.Optional(7) ? Quantized(op, y, 7, op[0].dtype()) : y;
}

// In the order of arithmetic of the standard ops that it stands for.
Value MatMulIntegerToFloat(Operation& op) {
  const Value bias = op.Optional(6);
  const Value scale = op[2] * op[3];
  op.SetOperands({op[0], op[1], op.Optional(4), op.Optional(5)});
  const Value y = Cast(MatMulInteger(op), scale.dtype()) * scale;
  return bias ? y + bias : y;
}

Value DynamicQuantizeMatMul(Operation& op) {
  const Values x = DynamicallyQuantized(op[0]);
  op.SetOperands({x[0], op[1], x[1], op[2], x[2], op.Optional(3), op.Optional(4)});
  return MatMulIntegerToFloat(op);
}

// Each of `count` operands has a scale and a zero point after it, and the result's come last.
Translation QLinear(std::string_view name, int64_t count = 1) {
  return [=](Operation& op) {
    Require(!op.Flag("channels_last"),
            "it is channels-last; convert the model as it was before ONNX Runtime optimized it");
    const Values operands = Range(count).Map([&](int64_t i) { return Real(op, 3 * i); });
    return AsQuantizedOp(op, name, operands, 3 * count);
  };
}

Value QLinearConcat(Operation& op) {
  Values parts;
  for (int64_t index = 2; op.Optional(index); index += 3) parts.push_back(Real(op, index));
  return AsQuantizedOp(op, "Concat", parts, 0);
}

Value QLinearSoftmax(Operation& op) {
  const Value x = Real(op, 0);
  const int64_t axis = op.Axis(x.rank(), -1);
  // Before opset 13 it spans all the axes from `axis` on.
  const Dims rows = x.shape().Sub(0, axis) + Dims{Product(x.shape().Sub(axis))};
  const Value y = Softmax(op.Int("opset") < 13 ? Reshape(x, rows) : x, axis);
  return Quantized(op, Reshape(y, x.shape()), 3, op[0].dtype());
}

}  // namespace

List<OpRow> QuantizationOps() {
  constexpr std::string_view kIntegers = "integers of 4 bits or more; those of 4 as constants";
  constexpr std::string_view kInFloat = "computed in float32, so exact up to 2^24";
  return {
      {"QuantizeLinear", QuantizeLinear, kIntegers},
      {"DequantizeLinear", DequantizeLinear, kIntegers},
      {"DynamicQuantizeLinear", [](Operation& op) { return DynamicallyQuantized(op[0]); }},
      {"QLinearConv", QLinearConv},
      {"QLinearMatMul", QLinearMatMul},
      {"ConvInteger", ConvInteger, kInFloat},
      {"MatMulInteger", MatMulInteger, kInFloat},

      {"com.microsoft.QuantizeLinear", QuantizeLinear, kIntegers},
      {"com.microsoft.DequantizeLinear", DequantizeLinear, kIntegers},
      {"com.microsoft.DynamicQuantizeMatMul", DynamicQuantizeMatMul},
      {"com.microsoft.MatMulIntegerToFloat", MatMulIntegerToFloat, kInFloat},
      {"com.microsoft.QGemm", QGemm},
      {"com.microsoft.QLinearAdd", QLinear("Add", 2)},
      {"com.microsoft.QLinearMul", QLinear("Mul", 2)},
      {"com.microsoft.QLinearSigmoid", QLinear("Sigmoid")},
      {"com.microsoft.QLinearLeakyRelu", QLinear("LeakyRelu")},
      {"com.microsoft.QLinearAveragePool", QLinear("AveragePool")},
      {"com.microsoft.QLinearGlobalAveragePool", QLinear("GlobalAveragePool")},
      {"com.microsoft.QLinearConcat", QLinearConcat},
      {"com.microsoft.QLinearSoftmax", QLinearSoftmax},
  };
}

}  // namespace liteconv::onnx
