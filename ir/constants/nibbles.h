// Four-bit integers. Files hold two in a byte, the first in its low half, and a tensor has a byte
// for each. Neither direction copies anything before it is read.
#pragma once

#include "ir/constants/tensor.h"

namespace liteconv {

inline constexpr int kLowestNibble = -8;
inline constexpr int kHighestNibble = 7;

enum class NibbleCode {
  // Two's complement, to i8.
  kSigned,
  // From 0 to 15, to u8.
  kUnsigned,
  // The value plus 8, to i8.
  kBiased,
};

Tensor UnpackedNibbles(const Bytes& packed, const Ints& sizes, NibbleCode code);
// A vector of u8, from i8 in two's complement.
Tensor PackedNibbles(const Tensor& levels);

}  // namespace liteconv
