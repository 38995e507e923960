// Discrete Fourier transforms of any fixed length, as products with constant bases.
#pragma once

#include "ir/builders/complex.h"

namespace liteconv {

enum class Transform {
  kForward,
  // Divides by the length.
  kInverse,
  // Yields only the first length / 2 + 1 bins of the last of the axes, which hold all that there is
  // to know of a real signal.
  kToHalf,
  // The inverse of that, which has no imaginary part.
  kFromHalf,
};

// For the importers' tables.
inline constexpr std::string_view kFourierLimits = "fixed lengths, with no prime factor above 2048";

// Each of `axes` is first cut, or padded with zeros, to suit its entry of `lengths`.
Complex Fourier(Transform transform, Complex x, const Ints& axes, const Ints& lengths);

// Every whole run of `length` elements that starts at a multiple of `step`:
// [batch, samples] -> [batch, frames, length].
Value Frames(Value signal, int64_t length, int64_t step);

}  // namespace liteconv
