// Ops that need to know which element each tap of a window meets. The window covers the last axes.
#pragma once

#include "ir/ops/window.h"

namespace liteconv {

// For each window, the i32 position of its first largest element, in which a step along each of the
// window's axes counts as that one of `strides`.
Value ArgMaxPool(Value x, const Window& window, const Dims& strides);
// Adds patches [..., taps, windows] into zeros [..., sizes...].
Value AddPatches(Value patches, const Window& window, const Dims& sizes);

// How far apart the neighbours along each axis are in row-major order.
Dims StridesOf(const Dims& shape);

}  // namespace liteconv
