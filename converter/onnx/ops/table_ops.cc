// The tables of the domain ai.onnx.ml.
#include "converter/onnx/ops/op_table.h"
#include "ir/builders/lookup.h"
#include "ir/constants/string_table.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

// The attribute that starts with `stem` and ends in one of `kinds`. No value if there is none.
Value OfAnyKind(Operation& op, std::string_view stem, const List<std::string_view>& kinds) {
  Value found;
  for (const std::string_view kind : kinds) {
    if (const Value value = op.ConstantOf(Cat(stem, kind))) found = value;
  }
  return found;
}

Value FallbackFor(Operation& op, DType dtype) {
  op.Ignore({"default_string", "default_int64", "default_float"});
  if (const Value tensor = op.ConstantOf("default_tensor")) return tensor;
  const bool is_text = dtype == DType::kString;
  const Value given = op.ConstantOf(is_text          ? "default_string"
                                    : IsFloat(dtype) ? "default_float"
                                                     : "default_int64");
  if (given) return is_text ? given : Cast(given, dtype);
  return Constant(op.graph(), is_text ? StringTensor({}, {"_Unused"})
                                      : Tensor::Filled(dtype, {}, IsFloat(dtype) ? -0.0 : -1));
}

Value MapKeys(Operation& op, Value keys, Value values) {
  Require(keys && values, "it lacks its keys or its values");
  return LookUp(op[0], *keys.constant(), *values.constant(), FallbackFor(op, values.dtype()));
}

// The type of the input tells the direction.
Value MapEitherWay(Operation& op, Value strings, Value numbers) {
  return op[0].dtype() == DType::kString ? MapKeys(op, strings, numbers)
                                         : MapKeys(op, numbers, strings);
}

Value EncodeLabels(Operation& op) {
  if (const Value classes = op.ConstantOf("classes_strings")) {
    return MapEitherWay(
        op, classes,
        Constant(op.graph(), Tensor::Vector(DType::kI64, Range(classes.dim(0).size()))));
  }
  const List<std::string_view> kinds = {"strings", "int64s", "floats", "tensor"};
  const Value keys = OfAnyKind(op, "keys_", kinds);
  return MapKeys(op, keys, OfAnyKind(op, "values_", kinds));
}

Value MapCategories(Operation& op) {
  const Value strings = op.ConstantOf("cats_strings");
  return MapEitherWay(op, strings, op.ConstantOf("cats_int64s"));
}

}  // namespace

List<OpRow> TableOps() {
  return {
      {"ai.onnx.ml.LabelEncoder", EncodeLabels, "no key is NaN"},
      {"ai.onnx.ml.CategoryMapper", MapCategories},
  };
}

}  // namespace liteconv::onnx
