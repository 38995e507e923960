// Running results along an axis. Only sums have a kernel; the others need a fixed length, and
// double the reach of every element at each step.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// `combine` is add, mul, max, min, and or or. An exclusive result leaves its own element out.
Value Cumulative(const Op& combine, Value x, int64_t axis, bool exclusive, bool backwards);
Value CumulativeLogSumExp(Value x, int64_t axis, bool exclusive, bool backwards);

}  // namespace liteconv
