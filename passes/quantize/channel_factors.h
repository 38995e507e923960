// Chooses how much of each channel's magnitude moves from a value to the weights that read it.
#pragma once

#include "passes/quantize/equalize.h"

namespace liteconv {

// A layer with constant weights, and what its input looks like.
struct Reader {
  const Node* layer;
  const ValueStatistics* input;
};

// The divisor for each channel with which the rounding of inputs and weights together is estimated
// to change the layers' results least. Empty if no choice gains much.
List<float> ChooseChannelFactors(const List<Reader>& readers, Ranging ranging, DType activations);

}  // namespace liteconv
