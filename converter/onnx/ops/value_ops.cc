// Ops that make values, or pass them on.
#include "converter/onnx/ops/op_table.h"
#include "ir/builders/layers.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"

namespace liteconv::onnx {
namespace {

Value Literal(Operation& op) {
  for (const char* name : {"value", "value_float", "value_floats", "value_int", "value_ints",
                           "value_string", "value_strings"}) {
    if (const Value value = op.ConstantOf(name)) return value;
  }
  Refuse("sparse constants are not supported");
}

Value ConstantOfShape(Operation& op) {
  const Value value = op.ConstantOf("value");
  const Dims shape = AsSizes(op[0]);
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

Value Steps(Operation& op) {
  const DType dtype = op[0].dtype();
  const DType stash = op.ElementType("stash_type", DType::kF32);
  const auto wide = [&](Value x) {
    return IsFloat(dtype) && Holds(stash, dtype) ? Cast(x, stash) : x;
  };
  return Cast(Arange(wide(op[0]), wide(op[1]), wide(op[2])), dtype);
}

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

}  // namespace

List<OpRow> ValueOps() {
  return {
      {"Constant", Literal, "not sparse"},
      {"ConstantOfShape", ConstantOfShape},
      {"Dropout", Dropout, "not in training mode"},
      {"Shape", ShapeOf},
      {"Size", SizeOf},
      {"Range", Steps},
      {"EyeLike", EyeLike},
      {"Cast", [](Operation& op) { return CastTo(op, op.ElementType("to")); }, "not of strings"},
      {"CastLike", [](Operation& op) { return CastTo(op, op[1].dtype()); }, "not of strings"},
  };
}

}  // namespace liteconv::onnx
