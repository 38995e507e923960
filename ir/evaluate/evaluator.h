// Runs a graph, for checking rewrites. It shares the converter's view of each op, so it is no
// judge of an importer.
#pragma once

#include <functional>

#include "ir/graph.h"

namespace liteconv {

using Observer = std::function<void(Value, const Tensor&)>;

// Computes a node's results from its operands.
using NodeRunner =
    std::function<List<Tensor>(const Node&, const List<Tensor>& operands, const SizeOf& size_of)>;

// The graph's outputs. `observe` sees every value as it is computed, and `run_node` takes the place
// of the ops' own evaluation. For a subgraph, `outer` has the sizes of the graphs around it.
List<Tensor> Evaluate(const Graph& graph, const List<Tensor>& inputs,
                      const Observer& observe = nullptr, const NodeRunner& run_node = nullptr,
                      const SizeOf& outer = std::identity());

// Floats in [-2, 2), integers in [0, 2): the same for a seed on every platform.
Tensor RandomTensor(DType dtype, const Ints& sizes, uint64_t seed);
// One random tensor per input. Each dynamic size gets a small value of its own.
List<Tensor> RandomInputs(const Graph& graph, uint64_t seed);

// The largest difference, as a fraction of the magnitude of `expected`; infinite if the types
// differ, or if only one has a NaN somewhere.
double RelativeError(const Tensor& actual, const Tensor& expected);

}  // namespace liteconv
