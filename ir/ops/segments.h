// Ops that combine rows by a segment number each.
#pragma once

#include "ir/build.h"

namespace liteconv {

namespace ops {
// Row i of the first operand goes to the row of `shape` that element i of the second names, or
// nowhere if that is negative. A maximum starts from the lowest finite value and passes over NaN,
// and a minimum likewise.
extern const Op kSegmentSum, kSegmentProd, kSegmentMax, kSegmentMin;
}  // namespace ops

// One of those ops. The shape of `segments` is that of the leading axes of `x`.
Value ReduceSegments(const Op& op, Value x, Value segments, Dim count);
// What a segment without rows yields.
double EmptySegment(const Op& op, DType dtype);

}  // namespace liteconv
