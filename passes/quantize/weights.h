// Brings a layer's quantized weights and its bias into the form that its integer kernel reads.
#pragma once

#include "passes/quantize/grid.h"

namespace liteconv {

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

// The `stored` form of i8 weights around zero with a positive scale for each row, which shares
// their integers. No value for any others.
Value StoredAsTheyAre(Value weights);
// The least scale of each output channel's weights at which its bias fits the accumulator.
List<double> LeastWeightScales(const Node& layer, const Grid& input);
// Makes the layer's weights, and with an `input` grid its bias, `stored` constants.
void StoreWeights(Node& layer, WeightForm form, const std::optional<Grid>& input);

}  // namespace liteconv
