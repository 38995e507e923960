// Ops that move elements to or from positions that are only known at run time. An index outside
// its axis is an error, as it is in the runtime.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<int64_t> kBatchDims{"batch_dims"};

namespace ops {
extern const Op kGather;
// The last axis of the indices addresses the leading axes of the data.
extern const Op kGatherNd;
// Adds its first operand into zeros of `shape`, at indices like those of gather_nd.
extern const Op kScatterNd;
// `shape` elements from the position in its second operand.
extern const Op kDynamicSlice;
// Overwrites its first operand with the second, at the position in the third, moved to fit.
extern const Op kDynamicUpdateSlice;
}  // namespace ops

Value Gather(Value x, Value indices, int64_t axis, int64_t batch_dims = 0);
Value GatherAt(Value x, const Ints& indices, int64_t axis);
Value GatherNd(Value x, Value indices, int64_t batch_dims = 0);
Value ScatterNd(Value updates, Value indices, const Dims& shape);
Value DynamicSlice(Value x, Value begin, const Dims& shape);
Value DynamicUpdateSlice(Value x, Value update, Value begin);
// Makes indices that count from the end of an axis of size `size` count from its start.
Value WrapNegative(Value indices, Value size);

// The slices of a constant at `indices` along `axis`.
Tensor Take(const Tensor& x, int64_t axis, const Ints& indices);

}  // namespace liteconv
