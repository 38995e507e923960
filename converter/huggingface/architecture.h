// What config.json says about a decoder, in terms that all supported families share.
#pragma once

#include "converter/huggingface/rotary.h"

namespace liteconv::huggingface {

enum class Activation { kSilu, kGelu, kTanhGelu, kRelu };

struct Architecture {
  int64_t vocabulary, width, hidden_width;
  // Each group of heads shares its keys and values.
  int64_t heads, groups, head_size;
  // The longest context that it was trained for.
  int64_t most_positions;
  double epsilon;
  Activation activation;
  bool ties_embeddings;

  // For each layer, how many positions a query sees, its own included. 0 for all.
  Ints windows;
  // For the layers that see all positions, and for the others.
  Rotary rotary, local_rotary;

  double embedding_scale = 1;
  double query_scale;
  // If above 0, logits are squeezed below it by a tanh.
  double logit_cap = 0;
  // What is added to the weights of each normalization.
  double norm_offset = 0;
  bool normalizes_heads = false;
  // Whether the results of attention and of the dense layers are normalized, besides their inputs.
  bool normalizes_branches = false;
  // Whether one matrix holds queries, keys and values, and one the gate and what it gates.
  bool joins_projections = false;
  bool has_input_biases = false;
  bool has_output_bias = false;
  bool has_hidden_biases = false;
};

// Refuses another family, and any field that it does not know to be without effect.
Architecture ReadArchitecture(Fields config);

}  // namespace liteconv::huggingface
