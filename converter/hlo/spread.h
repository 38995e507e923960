// XLA's interior padding, which is also the base dilation of its windows.
#pragma once

#include "ir/graph.h"

namespace liteconv::hlo {

// Moves the elements of `x` `spread` apart and pads or crops the edges, all with `fill`.
Value SpreadAndPad(Value x, const Ints& spread, const Dims& low, const Dims& high, Value fill);

}  // namespace liteconv::hlo
