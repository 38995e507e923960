// Ops that find elements by their values.
#pragma once

#include "ir/build.h"

namespace liteconv {

namespace ops {
// The i64 coordinates of the true elements, a row each.
extern const Op kWhere;
// The distinct elements of a vector as they first appear, and the i32 place of each among those.
extern const Op kUnique;
// top_k, for a `shape` whose last size is dynamic.
extern const Op kDynamicTopK;
// Takes boxes [n, 4], scores [n], an overlap and a score. Going down the scores that exceed that
// score, it keeps each box whose intersection over union with all kept ones is below that overlap.
// Yields their i32 indices, padded with zeros to `shape`, and their number. Equal scores, boxes
// without area and overlaps outside (0, 1] have no defined result.
extern const Op kNonMaxSuppression;
// The i64 position of each string in the second operand, a vector of distinct strings. For one that
// is not there, that vector's length.
extern const Op kFindString;
}  // namespace ops

// Of the elements that are not zero.
Value Where(Value x);
Values Unique(Value vector);

// Reverses the order of all values of the element type, and is its own inverse.
Value Mirrored(Value x);
// The `count` largest or smallest along the last axis, in order, and their i32 indices. Equal
// elements keep their order.
Values Extremes(Value x, Dim count, bool largest);

}  // namespace liteconv
