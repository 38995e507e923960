// Keeps float16 weights fast in a model whose caches grow from call to call.
//
// The runtime gives all DEQUANTIZE ops of constants to XNNPACK's first part of a graph, and makes
// room in its arena for each result that a later part reads, though none is ever written. Whenever
// the arena grows, it is copied: for each token, as many bytes as the float model has.
#pragma once

#include <functional>

#include "ir/graph.h"
#include "schema/tflite_generated.h"

namespace liteconv::tflite {

// Whether an output is like an input, but for one free size.
bool HasGrowingCache(const Graph& graph);

// Moves each large layer with float16 weights, and their DEQUANTIZE, into a subgraph of its own,
// which an IF always runs. `make_call` gives an IF that only has its op code and condition yet.
// Control dependencies in the metadata would do too, but corrupt memory under a second delegate.
void IsolateHalfLayers(fb::ModelT& model, int64_t subgraph,
                       const std::function<fb::OperatorT()>& make_call);

}  // namespace liteconv::tflite
