// JPEG and PNG files, as a viewer shows them.
#pragma once

#include "ir/constants/tensor.h"

namespace liteconv {

// u8[height, width, 3] of red, green and blue, turned upright and without alpha. A large JPEG may
// come out smaller, but with no side below `least_side`. Refuses a damaged file.
Tensor DecodeImage(const Bytes& file, int64_t least_side);

}  // namespace liteconv
