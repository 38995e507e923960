// Sizes that depend on values. A `size` node gives a symbol its value at run time, after which the
// symbol serves like the dynamic size of an input.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<Dims> kSymbol{"symbol"};

namespace ops {

// Defines its one `symbol` as its operand, an i32 scalar that is not negative.
extern const Op kSize;
// The shape that its operand has at run time, as i32.
extern const Op kShapeOf;

}  // namespace ops

// Each element of a small integer tensor as a scalar, which is known if that element is.
Values Elements(Value tensor);
// The first element, if the tensor is known while converting.
std::optional<Dim> KnownDim(Value scalar);

// The elements of a small integer tensor that the source op takes as sizes. Those that depend on
// values become new symbols, so the caller has to resolve markers such as -1 beforehand.
Dims AsSizes(Value sizes);

// A new symbol for a size that is known, so that no rule and no kernel counts on its value.
Dim Disguised(Graph& graph, int64_t size);

// Builds an op that has the trait kSizedByValues. Each of `fresh`, from Graph::NewSize(), is
// defined by the first of the results' axes that `types` declares with it.
Values BuildSized(const Op& op, const Values& operands, const Attrs& attrs, const Types& types,
                  const Dims& fresh);

// `x`, with a new symbol for each size that has become a very long expression. A sum of inputs
// with a batch size each would otherwise carry all of them through every op.
Value WithShortSizes(Value x);
// op(op(a, b), c) and so on, for an elementwise op.
Value Chained(const Op& op, const Values& operands);

// reshape(x, shape) for a `shape` that may depend on values, and may hold one -1.
Value ReshapeTo(Value x, Value shape);
// Python's x[start:stop:step] along `axis`, for scalar ends that may depend on values or be absent.
Value SliceBetween(Value x, int64_t axis, Value start, Value stop, int64_t step);

}  // namespace liteconv
