// Resizing along the axes whose size changes, with the coordinates of the runtime's kernels.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<bool> kAlignCorners{"align_corners"};
inline constexpr Key<bool> kHalfPixel{"half_pixel"};

namespace ops {
extern const Op kResizeLinear, kResizeNearest;
}  // namespace ops

struct ResizeMode {
  bool align_corners = false;
  bool half_pixel = false;
};

Value Resize(const Op& op, Value x, const Dims& shape, ResizeMode mode);
// The input position that resize_nearest copies to each output position.
Ints NearestSources(int64_t input, int64_t output, ResizeMode mode);

}  // namespace liteconv
