// The range that a value's 8-bit grid should span, which is not quite what the samples showed.
#pragma once

#include "passes/quantize/statistics.h"

namespace liteconv {

// Beyond this, a logistic is within a quarter of its step from 0 or 1.
inline constexpr double kLogisticReach = 7;

struct ValueRange {
  double low = 0;
  double high = 0;
};

// With headroom where few elements were seen.
// Without the part in which the value's only reader saturates, as a GELU does far below zero. With
// `clips`, also without rare extremes, where finer steps for all other elements gain more.
ValueRange RangeFor8Bits(Value value, const ValueStatistics& seen, bool clips);

}  // namespace liteconv
