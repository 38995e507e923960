// A language model is quantized by proxy. Its signatures share their weights and need caches as
// inputs, so a plain graph from tokens to logits is quantized instead, and they take over its
// weights.
#pragma once

#include <functional>

#include "ir/model.h"

namespace liteconv {

struct Proxy {
  // After the same passes as the signatures. Null if nothing is to be quantized.
  std::unique_ptr<Graph> graph;
  // Cuts a text into inputs of the graph.
  std::function<List<Tensor>(const Bytes& text)> passages_of;
};

// `quantized` is what Apply() made of `proxy`.
void TakeOverWeights(Model& model, const Graph& proxy, const Graph& quantized);

}  // namespace liteconv
