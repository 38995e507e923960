// XLA's windows and slices, and its interior padding, which is also what their base dilation does.
#pragma once

#include "converter/xla/ops/operation.h"
#include "ir/ops/window.h"

namespace liteconv::xla {

struct XlaWindow {
  Window axes;
  // The base dilation: how far apart the input's elements are moved before the window slides.
  Ints spread;
  Ints reversed_axes;
};

// From the attributes of a convolution or a reduction over windows, which has these `sizes`.
XlaWindow ReadWindow(Operation& op, const Ints& sizes);

// Every `strides`-th element from `begin`, before `limit`.
Value SliceUpTo(Value x, const Dims& begin, const Dims& limit, const Ints& strides);

// Moves `start` so that a slice of this length fits into an axis of `size`. Indices narrower than
// i32 are widened to it.
Value MovedToFit(Value start, Dim size, Dim slice);

// Moves the elements of `x` `spread` apart and pads or crops the edges, all with `fill`.
Value SpreadAndPad(Value x, const Ints& spread, const Dims& low, const Dims& high, Value fill);

}  // namespace liteconv::xla
