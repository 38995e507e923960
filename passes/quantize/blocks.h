// Rounding a matrix to 4 bits, with a scale for each block of a row.
#pragma once

#include <span>

#include "ir/constants/nibbles.h"

namespace liteconv {

// For magnitudes below 2^22. The sum has no bits left for a fraction, and needs no library call.
inline float NearestInteger(float x) { return (x + 0x1.8p23F) - 0x1.8p23F; }

inline float NearestNibble(float steps) {
  const float above = steps > kLowestNibble ? steps : kLowestNibble;
  return NearestInteger(above < kHighestNibble ? above : kHighestNibble);
}

struct BlockScale {
  float scale;
  // The sum of the block's squared rounding errors, each times its importance.
  float error;
};

// The scale with the least error, of several around the one that just holds the block's extremes.
// It is a number that both the file's f16 and XNNPACK's bfloat16 hold exactly.
BlockScale SearchScale(std::span<const float> block, const float* importance);

struct RoundedBlocks {
  // i8 from -8 to 7, in the shape of the weights.
  Tensor levels;
  // f16, one for each block.
  Tensor scales;
  // The RMS of the rounding errors, over that of the weights, both weighted by importance.
  double error = 0;
};

// Only the scales are held in memory. `size` divides the rows.
RoundedBlocks RoundInBlocks(const Tensor& weights, int64_t size);

}  // namespace liteconv
