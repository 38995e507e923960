// Reading images at fractional positions, as weighted sums of gathered pixels.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// A pixel along one axis, as a whole float, and how much it counts. Both broadcast to the samples.
struct Tap {
  Value position;
  Value weight;
};

using Taps = List<Tap>;

// The pixels around `position`, which may lie outside the image.
Taps NearestTap(Value rounded);
Taps LinearTaps(Value position);
Taps CubicTaps(Value position, double coefficient);
// Keys's kernel, for a distance that is not negative.
Value CubicWeight(Value distance, double coefficient);

// What lies outside an image: zeros, its edge, or its mirror image about the outer side or about
// the centre of the last pixel.
enum class Outside { kZeros, kEdge, kSymmetric, kReflected };

// Moves taps into an axis of `size`.
Taps Confined(const Taps& taps, Dim size, Outside outside);

// For `images` [batch, spatial..., channels]: one weighted pixel, [samples..., channels], for each
// way to choose a confined tap per spatial axis. `image` is i32, and broadcasts to the samples.
Values WeightedPixels(Value images, Value image, const List<Taps>& taps);
// Their sum.
Value Interpolate(Value images, Value image, const List<Taps>& taps);

}  // namespace liteconv
