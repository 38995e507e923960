// Ops that make values, or pass them on.
#include <numbers>

#include "converter/onnx/op_table.h"
#include "ir/builders/layers.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::onnx {
namespace {

Value Literal(Operation& op) {
  for (const char* name : {"value", "value_float", "value_floats", "value_int", "value_ints"}) {
    if (const Value value = op.ConstantOf(name)) return value;
  }
  Refuse("strings and sparse constants are not supported");
}

Value ConstantOfShape(Operation& op) {
  const Value value = op.ConstantOf("value");
  const Dims shape = op.DimsAt(0, "shape");
  return value ? Broadcast(Reshape(value, {}), shape) : Filled(op.graph(), {DType::kF32, shape}, 0);
}

Values Dropout(Operation& op) {
  op.Ignore({"seed"});
  const Value ratio = op.AttributeOrOperand("ratio", 1);
  const bool is_training =
      op.opset() < 7 ? !op.Flag("is_test") : op.Optional(2) && SplatOf(op[2]) != 0;
  Require(!is_training || (ratio && SplatOf(ratio) == 0),
          "it may drop values at random; call model.eval() before exporting");
  const DType mask = op.opset() < 10 ? op[0].dtype() : DType::kBool;
  return {op[0], Filled(op.graph(), {mask, op[0].shape()}, 1)};
}

Value ShapeOf(Operation& op) {
  const int64_t rank = op[0].rank();
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound(op.Int("start", 0));
  const int64_t end = std::max(start, bound(op.Int("end", rank)));
  return DimsVector(op.graph(), DType::kI64, op[0].shape().Sub(start, end));
}

Value SizeOf(Operation& op) { return DimScalar(op.graph(), DType::kI64, Product(op[0].shape())); }

Value EyeLike(Operation& op) {
  Require(op[0].rank() == 2, "its input is not a matrix");
  const auto position = [&](int64_t axis) {
    return Iota(op.graph(), DType::kI64, op[0].dim(axis), axis, 2);
  };
  const Value diagonal = DimScalar(op.graph(), DType::kI64, op.Int("k", 0));
  return Cast(Equal(position(1) - position(0), diagonal), op.ElementType("dtype", op[0].dtype()));
}

Value CastTo(Operation& op, DType dtype) {
  // They only apply to 8-bit floats.
  op.Ignore({"saturate", "round_mode"});
  return Cast(op[0], dtype);
}

// first - second * cos(t) + third * cos(2 t), over one period.
Translation CosineWindow(double first, double second, double third) {
  return [=](Operation& op) {
    const Dim size = op.DimAt(0, "size");
    const Dim period = op.Flag("periodic", true) ? size : size - 1;
    const Value angle = Iota(op.graph(), DType::kF32, size) * (2 * std::numbers::pi) /
                        DimScalar(op.graph(), DType::kF32, period);
    const Value window =
        first - Build(ops::kCos, {angle}) * second + Build(ops::kCos, {angle * 2}) * third;
    return Cast(window, op.ElementType("output_datatype", DType::kF32));
  };
}

}  // namespace

List<OpRow> ValueOps() {
  constexpr std::string_view kKnownSize = "of a size that follows from shapes";
  return {
      {"Constant", Literal, "dense numbers"},
      {"ConstantOfShape", ConstantOfShape, kKnownSize},
      {"Identity", [](Operation& op) { return op[0]; }},
      {"Dropout", Dropout, "not in training mode"},
      {"Shape", ShapeOf},
      {"Size", SizeOf},
      {"Range", [](Operation& op) { return Arange(op[0], op[1], op[2]); }, kKnownSize},
      {"EyeLike", EyeLike},
      {"Cast", [](Operation& op) { return CastTo(op, op.ElementType("to")); }},
      {"CastLike", [](Operation& op) { return CastTo(op, op[1].dtype()); }},
      {"HannWindow", CosineWindow(0.5, 0.5, 0), kKnownSize},
      {"HammingWindow", CosineWindow(25.0 / 46, 21.0 / 46, 0), kKnownSize},
      {"BlackmanWindow", CosineWindow(0.42, 0.5, 0.08), kKnownSize},
  };
}

}  // namespace liteconv::onnx
