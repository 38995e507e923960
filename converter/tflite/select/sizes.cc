// Sizes that the model computes while it runs. The runtime keeps shapes in 32 bits, which is enough
// for the sizes of tensors, but not for all that a model works out from them.
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "converter/tflite/select/select.h"
#include "ir/builders/integer_division.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"

namespace liteconv::tflite {
namespace {

// The length of an axis up to which arithmetic in 32 bits must not overflow: 512 MiB of floats.
constexpr double kLongestAxis = 1 << 27;

// By how much a size may exceed a tensor's, as it does when it is padded or rounded up.
constexpr int64_t kSmallExcess = 1 << 16;

// NOLINTBEGIN(misc-no-recursion): an expression's length is limited.
double Magnitude(Dim size) {
  if (size.is_static()) return std::abs(size.lowest());
  const auto [kind, lhs, rhs] = size.operation();
  if (kind == Dim::Kind::kSymbol) return kLongestAxis;
  if (kind == Dim::Kind::kAdd) return Magnitude(lhs) + Magnitude(rhs);
  if (kind == Dim::Kind::kMul) return Magnitude(lhs) * Magnitude(rhs);
  if (kind != Dim::Kind::kFloorDiv) return std::max(Magnitude(lhs), Magnitude(rhs));
  return Magnitude(lhs) / std::max(rhs.lowest(), 1.0);
}
// NOLINTEND(misc-no-recursion)

Dims CountsIn(const Graph& graph) {
  absl::flat_hash_set<Dims> shapes;
  Dims counts;
  for (const Node* node : graph.InOrder()) {
    for (const Value result : node->results()) {
      const Dims& shape = result.shape();
      if (!IsStatic(shape) && shapes.insert(shape).second) counts.push_back(Product(shape));
    }
  }
  return counts;
}

// The runtime counts the elements of a tensor in 32 bits too.
bool FitsInt32(Dim size, const Graph& graph, ElementCounts& counts) {
  if (Magnitude(size) <= INT32_MAX || size.is_static()) return Magnitude(size) <= INT32_MAX;
  if (graph.inputs().Any([&](const Node* input) { return input->shape().Contains(size); }))
    return true;
  if (!counts) counts = CountsIn(graph);
  return size.lowest() >= -INT32_MAX &&
         counts->Any([&](Dim count) { return IsLess(count + kSmallExcess, size) == false; });
}

// Sums and products get the low bits right however they overflow, but the other operations do not.
bool NeedsInt64(const Node& scalar, ElementCounts& counts) {
  const Dim size = scalar[kElements][0];
  const auto fits = [&](Dim each) { return FitsInt32(each, scalar.graph(), counts); };
  if (scalar.type().dtype == DType::kI64) return !fits(size);
  const auto [kind, lhs, rhs] = size.operation();
  return kind != Dim::Kind::kAdd && kind != Dim::Kind::kMul && !(fits(lhs) && fits(rhs));
}

// The nodes are added without folding, which would only give the expression back.
Value InInt64(Graph& graph, Dim size) {
  const auto [kind, lhs, rhs] = size.operation();
  const auto wide = [&](Dim each) { return FromDims(graph, {DType::kI64, {}}, {each}); };
  const auto apply = [&, operands = Values{wide(lhs), wide(rhs)}](const Op& op) {
    return graph.Add(op, operands, {}).result();
  };
  if (kind == Dim::Kind::kAdd) return apply(ops::kAdd);
  if (kind == Dim::Kind::kMul) return apply(ops::kMul);
  if (kind != Dim::Kind::kFloorDiv) return apply(kind == Dim::Kind::kMax ? ops::kMax : ops::kMin);
  return DivideExactly(wide(lhs) - apply(ops::kFloorMod), wide(rhs));
}

Kernel SelectOperation(const Node& scalar, ElementCounts& counts) {
  const Dim size = scalar[kElements][0];
  const Value result = scalar.result();
  const auto [kind, lhs, rhs] = size.operation();
  Require(kind != Dim::Kind::kSymbol, "no input has the size ", size);
  if (NeedsInt64(scalar, counts))
    return MakeKernel(Builtin::CAST, {InInt64(scalar.graph(), size)}, result);
  const Values operands = {IndexScalar(scalar, lhs), IndexScalar(scalar, rhs)};
  if (kind == Dim::Kind::kAdd) return MakeKernel(Builtin::ADD, operands, result, fb::AddOptionsT());
  if (kind == Dim::Kind::kMul) return MakeKernel(Builtin::MUL, operands, result, fb::MulOptionsT());
  if (kind == Dim::Kind::kFloorDiv) return MakeKernel(Builtin::FLOOR_DIV, operands, result);
  return MakeKernel(kind == Dim::Kind::kMax ? Builtin::MAXIMUM : Builtin::MINIMUM, operands,
                    result);
}

}  // namespace

Kernel SelectShape(Value of, Value result) {
  return MakeKernel(Builtin::SHAPE, {of}, result,
                    fb::ShapeOptionsT{.out_type = fb::TensorType::INT32});
}

Kernel SelectDims(const Node& dims, ElementCounts& counts) {
  Graph& graph = dims.graph();
  const Dims& elements = dims[kElements];
  const Value result = dims.result();
  const DType dtype = result.dtype();
  if (dtype != DType::kI32 &&
      elements.All([&](Dim each) { return FitsInt32(each, graph, counts); })) {
    return MakeKernel(Builtin::CAST, {FromDims(graph, {DType::kI32, dims.shape()}, elements)},
                      result);
  }
  if (result.rank() > 1) {
    return MakeKernel(Builtin::RESHAPE,
                      {DimsVector(graph, dtype, elements), IndexVector(dims, dims.shape())},
                      result);
  }
  for (const Node* input : graph.inputs()) {
    if (result.rank() == 1 && input->shape() == elements) {
      return SelectShape(input->result(), result);
    }
    const int64_t axis = result.rank() == 0 ? input->shape().IndexOf(elements[0]) : -1;
    if (axis < 0) continue;
    return MakeKernel(Builtin::STRIDED_SLICE,
                      {IndexVector(dims, input->shape()), IndexVector(dims, Ints{axis}),
                       IndexVector(dims, Ints{axis + 1}), IndexVector(dims, Ints{1})},
                      result, fb::StridedSliceOptionsT{.shrink_axis_mask = 1});
  }
  if (result.rank() == 0) return SelectOperation(dims, counts);
  const auto scalar = [&](Dim each) {
    return dtype == DType::kI32 ? IndexScalar(dims, each) : FromDims(graph, {dtype, {}}, {each});
  };
  return MakeKernel(Builtin::PACK, elements.Map(scalar), result,
                    fb::PackOptionsT{.values_count = Narrow(elements.size())});
}

}  // namespace liteconv::tflite
