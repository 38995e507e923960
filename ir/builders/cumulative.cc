#include "ir/builders/cumulative.h"

#include <cmath>

#include "ir/builders/functions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

Value Running(const std::function<Value(Value, Value)>& combine, double neutral, Value x,
              int64_t axis, bool exclusive, bool backwards) {
  axis = NormalizeAxis(axis, x.rank());
  const int64_t length = x.dim(axis).size();
  const auto earlier = [&](int64_t distance) {
    const Dims none(x.rank(), 0);
    const Dims gap = none.With(axis, distance);
    return Pad(SliceAxis(x, axis, backwards ? distance : 0, length - distance),
               backwards ? none : gap, backwards ? gap : none, Scalar(x, neutral));
  };
  if (exclusive && length > 0) x = earlier(1);
  for (int64_t distance = 1; distance < length; distance *= 2) x = combine(x, earlier(distance));
  return x;
}

Value LogAddExp(Value a, Value b) {
  // Equal infinities have no difference.
  const Value gap = Select(Equal(a, b), Scalar(a, 0), Abs(a - b));
  // XNNPACK's maximum and exponential drop a NaN.
  return Select(IsNan(gap), gap, Max(a, b) + Log1pNearZero(Exp(-gap)));
}

}  // namespace

Value Cumulative(const Op& combine, Value x, int64_t axis, bool exclusive, bool backwards) {
  if (&combine == &ops::kAdd) return Cumsum(x, axis, exclusive, backwards);
  const double lowest = IsFloat(x.dtype()) ? -INFINITY : Lowest(x.dtype());
  const double highest = IsFloat(x.dtype()) ? INFINITY : Highest(x.dtype());
  const double neutral = &combine == &ops::kMul                            ? 1
                         : &combine == &ops::kMax || &combine == &ops::kOr ? lowest
                                                                           : highest;
  return Running(
      [&](Value a, Value b) {
        return Build(combine, {a, b});
      },
      neutral, x, axis, exclusive, backwards);
}

Value CumulativeLogSumExp(Value x, int64_t axis, bool exclusive, bool backwards) {
  return Running(LogAddExp, -INFINITY, x, axis, exclusive, backwards);
}

}  // namespace liteconv
