// The ends of a graph: inputs, outputs, and values that are known without running it.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace liteconv {

inline constexpr Key<Tensor> kValue{"value"};
inline constexpr Key<Dims> kElements{"elements"};

namespace ops {
extern const Op kInput, kOutput, kConstant;
// An integer tensor whose elements are expressions of dynamic sizes.
extern const Op kDims;
// The vector 0, 1, 2, ...
extern const Op kIota;
}  // namespace ops

Value Constant(Graph& graph, const Tensor& tensor);
// A scalar in the graph and of the element type of `like`.
Value Scalar(Value like, double value);
Value Filled(Graph& graph, const Type& type, double value);
// A constant if all elements are static.
Value FromDims(Graph& graph, const Type& type, const Dims& elements);
Value DimsVector(Graph& graph, DType dtype, const Dims& elements);
// `dim` as a scalar of any element type.
Value DimScalar(Graph& graph, DType dtype, Dim dim);
// Counts along `axis` and has size 1 on the other axes.
Value Iota(Graph& graph, DType dtype, Dim length, int64_t axis = 0, int64_t rank = 1);

// The elements of an integer constant or a `dims` node.
std::optional<Dims> KnownDims(Value value);
// The value of a constant whose elements are all the same.
std::optional<double> SplatOf(Value value);

// For operands that importers turn into attributes. `role` names the operand in the refusal.
const Tensor& RequireConstant(Value value, std::string_view role);
Dims RequireDims(Value value, std::string_view role);

}  // namespace liteconv
