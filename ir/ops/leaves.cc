#include "ir/ops/leaves.h"

#include "ir/base/limits.h"
#include "ir/build.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace ops {
namespace {

List<Type> NotAnOperation(const TypeArgs& /*args*/) {
  Refuse("inputs and outputs are declared, not computed");
}

}  // namespace

const Op kInput({.name = "input", .operands = 0, .infer = NotAnOperation});
const Op kOutput({.name = "output", .infer = NotAnOperation});

const Op kConstant({
    .name = "constant",
    .operands = 0,
    .keys = {&kValue},
    .infer = [](const TypeArgs& args) -> List<Type> { return {args[kValue].type()}; },
    .evaluate = [](const TensorArgs& args) -> List<Tensor> { return {args[kValue]}; },
});

const Op kDims({
    .name = "dims",
    .operands = 0,
    .keys = {&kDType, &kShape, &kElements},
    .infer = [](const TypeArgs& args) -> List<Type> {
      Require(args[kDType] == DType::kI32 || args[kDType] == DType::kI64, "sizes are i32 or i64");
      Require(ElementCount(Sizes(args[kShape])) == args[kElements].size(), args[kElements],
              " do not fill the shape ", args[kShape]);
      return {{args[kDType], args[kShape]}};
    },
    .evaluate = [](const TensorArgs& args) -> List<Tensor> {
      return {Tensor::Of(args.dtype, args.sizes, Sizes(args[kElements]))};
    },
});

const Op kIota({
    .name = "iota",
    .operands = 0,
    .keys = {&kDType, &kShape},
    .infer = [](const TypeArgs& args) -> List<Type> {
      Require(args[kShape].size() == 1, "iota makes a vector");
      return {{args[kDType], args[kShape]}};
    },
    .evaluate = [](const TensorArgs& args) -> List<Tensor> {
      return {Tensor::Vector(args.dtype, Range(args.sizes[0]))};
    },
});

}  // namespace ops

Value Constant(Graph& graph, const Tensor& tensor) {
  return graph.Add(ops::kConstant, {}, {kValue(tensor)}).result();
}

Value Scalar(Value like, double value) { return Filled(like.graph(), {like.dtype(), {}}, value); }

Value Filled(Graph& graph, const Type& type, double value) {
  if (IsStatic(type.shape) && !type.shape.Contains(0)) {
    return Constant(graph, Tensor::Filled(type.dtype, Sizes(type.shape), value));
  }
  return Broadcast(Constant(graph, Tensor::Filled(type.dtype, {}, value)), type.shape);
}

Value FromDims(Graph& graph, const Type& type, const Dims& elements) {
  if (IsStatic(elements)) {
    return Constant(graph, Tensor::Of(type.dtype, Sizes(type.shape), Sizes(elements)));
  }
  return graph.Add(ops::kDims, {}, {kDType(type.dtype), kShape(type.shape), kElements(elements)})
      .result();
}

Value DimsVector(Graph& graph, DType dtype, const Dims& elements) {
  return FromDims(graph, {dtype, {elements.size()}}, elements);
}

Value DimScalar(Graph& graph, DType dtype, Dim dim) {
  return Cast(FromDims(graph, {dim.is_static() ? DType::kI64 : DType::kI32, {}}, {dim}), dtype);
}

Value Iota(Graph& graph, DType dtype, Dim length, int64_t axis, int64_t rank) {
  const Value vector = BuildAll(graph, ops::kIota, {}, {kDType(dtype), kShape({length})})[0];
  return Reshape(vector, Dims(rank, 1).With(axis, length));
}

std::optional<Dims> KnownDims(Value value) {
  if (const Node* dims = value.DefinedBy(ops::kDims)) return (*dims)[kElements];
  const Tensor* tensor = value.constant();
  if (tensor == nullptr || IsFloat(value.dtype()) || tensor->count() > limits::kFoldedElements) {
    return std::nullopt;
  }
  return ToDims(tensor->values<int64_t>());
}

std::optional<double> SplatOf(Value value) {
  return value.constant() == nullptr ? std::nullopt : value.constant()->Splat();
}

const Tensor& RequireConstant(Value value, std::string_view role) {
  // Names the dynamic size, if that is what stands in the way.
  if (const Node* dims = value.DefinedBy(ops::kDims)) Sizes((*dims)[kElements]);
  Require(value.constant() != nullptr, "its ", role,
          " must be constant, but is computed at run time");
  return *value.constant();
}

Dims RequireDims(Value value, std::string_view role) {
  const std::optional<Dims> dims = KnownDims(value);
  if (!dims) {
    Refuse("its ", role, " must be integers that follow from constants and the inputs' shapes, ",
           "but depend on the inputs' values");
  }
  return *dims;
}

}  // namespace liteconv
