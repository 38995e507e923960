// Bounds on a value's elements that hold for all inputs. They prove that a narrower type is exact,
// or that a guard around an index is idle.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "ir/graph.h"

namespace liteconv {

// NaN is left out of account, since casting it to an integer has no defined result.
struct Bounds {
  double low = -INFINITY;
  double high = INFINITY;

  double magnitude() const { return std::max(-low, high); }
  bool FitIn(DType dtype) const { return low >= Lowest(dtype) && high <= Highest(dtype); }
  // The bounds once integers that leave their type's range have wrapped around.
  Bounds In(DType dtype) const;
};

// Of what the value's op computes before it wraps around, given the bounds of other values.
Bounds UnwrappedBounds(Value value, const std::function<Bounds(Value)>& bounds_of);

// It looks at a limited number of nodes before the value, and assumes the worst of the others.
Bounds BoundsOf(Value value);
// Like BoundsOf(), but an integer that is cast from a float may be anything, as that of a NaN is.
Bounds BoundsEvenForNan(Value value);

}  // namespace liteconv
