// Ops that combine the elements along some axes.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<bool> kKeepDims{"keep_dims"};
inline constexpr Key<bool> kExclusive{"exclusive"};
inline constexpr Key<bool> kBackwards{"backwards"};
inline constexpr Key<int64_t> kCount{"count"};

namespace ops {
extern const Op kSum, kMean, kProd, kReduceMax, kReduceMin, kAny, kAll;
// The first of equal elements wins.
extern const Op kArgMax, kArgMin;
// The largest `count` along the last axis in descending order, and their i32 indices.
extern const Op kTopK;
extern const Op kCumsum, kSoftmax, kLogSoftmax;
}  // namespace ops

// The ops that take `axes` and `keep_dims`.
List<const Op*> Reductions();

Value Reduce(const Op& op, Value x, const Ints& axes, bool keep_dims);
inline Value Sum(Value x, const Ints& axes, bool keep_dims = true) {
  return Reduce(ops::kSum, x, axes, keep_dims);
}
inline Value Mean(Value x, const Ints& axes, bool keep_dims = true) {
  return Reduce(ops::kMean, x, axes, keep_dims);
}
// For arg_max and arg_min.
Value ArgReduce(const Op& op, Value x, int64_t axis, DType dtype);
Values TopK(Value x, int64_t count);
Value Cumsum(Value x, int64_t axis, bool exclusive, bool backwards);
Value Softmax(Value x, int64_t axis);
Value LogSoftmax(Value x, int64_t axis);

}  // namespace liteconv
