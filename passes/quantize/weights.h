// A layer's weights and bias as integers.
#pragma once

#include "passes/quantize/grid.h"

namespace liteconv {

// One value for each output channel of weights of this rank, or a scalar if all are the same.
Value PerChannel(Value like, DType dtype, const List<double>& values, int64_t rank);

// Rounds to i8 with one scale per output channel, none finer than its entry in `least_scales`, if
// there is one.
Value RoundToInt8(Value weights, const List<double>& least_scales = {});
// A dequantize of an f16 constant, or the constant itself if it is out of range.
Value RoundToFloat16(Value constant);

// The form in which a kernel can read a layer's quantized weights.
enum class WeightForm {
  // Not quantized, or in a way that no kernel reads.
  kNone,
  // i8 around zero, with a scale per output channel or one for all.
  kSymmetric,
  // u8 with one scale and any zero point.
  kAsymmetric,
};
bool HasForm(Value weights, WeightForm form);

// The least scale of each output channel's weights at which its bias fits the accumulator.
List<double> LeastWeightScales(const Node& layer, const Grid& input);
// Makes the layer's weights, and with an `input` grid its bias, `stored` constants.
void StoreWeights(Node& layer, WeightForm form, const std::optional<Grid>& input);

}  // namespace liteconv
