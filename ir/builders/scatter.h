// Writing into a tensor at positions that are only known at run time.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// How an update meets what is already there. Of several replacements the last wins. A maximum or a
// minimum passes over an update that is NaN.
enum class Combiner { kReplace, kAdd, kMul, kMax, kMin };

// `coordinates` address the leading axes of `x`, and broadcast to the leading axes of `updates`.
// They must be in range, except where `keep`, which broadcasts likewise, is given and false.
Value Scatter(Value x, const Values& coordinates, Value updates, Combiner combiner,
              Value keep = {});
// The same with the coordinates along the last axis of `tuples`.
Value ScatterTuples(Value x, Value tuples, Value updates, Combiner combiner);
// What one update each makes of the elements of `x`.
Value Combine(Value x, Value updates, Combiner combiner);

}  // namespace liteconv
