// Finds the channels that are far larger than the others at the inputs of a decoder's layers. The
// runtime rounds each input to 8 bits by its largest element, and rounding a weight does most harm
// where its input is large. Such channels are the same for any text, so a few arbitrary tokens show
// them, and both errors shrink if a part of their size moves into the weights.
#pragma once

#include <map>

#include "ir/graph.h"

namespace liteconv::huggingface {

inline constexpr int64_t kProbeLength = 16;

// `probe` takes the embeddings of kProbeLength tokens. By the name of each of its outputs: the
// factors by which to divide those channels. They are the same on every processor.
std::map<std::string, Tensor> FactorsForOutliers(const Graph& probe, const Tensor& table);

}  // namespace liteconv::huggingface
