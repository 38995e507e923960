#pragma once

#include "ir/constants/tensor.h"

namespace liteconv {

// Scales u8[rows, columns, 3] until it just covers `height` by `width`, and keeps the middle. The
// filter is bilinear, and widens to take in every pixel where the picture shrinks. With one
// channel, the result is the brightness.
Tensor FitImage(const Tensor& image, int64_t height, int64_t width, int64_t channels);

}  // namespace liteconv
