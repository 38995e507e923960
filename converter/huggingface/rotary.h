// The rotary position code, with its scalings for long contexts.
#pragma once

#include "converter/huggingface/fields.h"

namespace liteconv::huggingface {

// A head's element i is rotated with element i + frequencies.size(), by position * frequencies[i].
struct Rotary {
  List<float> frequencies;
  // The cosines and sines are multiplied by it.
  double amplitude = 1;
  // Beyond so many positions, transformers changes the frequencies of the earlier ones too, which a
  // cache cannot follow.
  int64_t longest_context = INT32_MAX;
};

// What the rest of the configuration says about the code.
struct RotaryDefaults {
  int64_t head_size;
  double base;
  double share = 1;
  int64_t most_positions;
  // From before the context was extended.
  std::optional<int64_t> original_positions;
  // In Phi-3's files, "su" and "yarn" are older names of "longrope".
  bool renames_yarn = false;
};

// From "rope_parameters" or "rope_scaling".
Rotary ReadRotary(Fields parameters, const RotaryDefaults& defaults);

}  // namespace liteconv::huggingface
