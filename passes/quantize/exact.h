// Finds the arithmetic that no precision but float32 serves: on sizes, coordinates, indices, angles
// and epsilons.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "ir/graph.h"
#include "passes/quantize/ports.h"

namespace liteconv {

// `order` has operands first.

// The nodes that compute from sizes and integer inputs alone; the element-wise and moving nodes
// that lead to an index, a whole number, an angle or into non-max suppression; and those that read
// only such nodes, like an interpolation's weights.
absl::flat_hash_set<const Node*> CoordinateNodes(const List<Node*>& order);

// The nodes that keep a value from zero, and the logarithm, root or division that needs that.
absl::flat_hash_set<const Node*> EpsilonNodes(const List<Node*>& order);

// The element-wise and moving nodes from a float variable's value to its next one, as in a counter
// or a moving average. Rounding them would lose each small step, and cap the sum.
absl::flat_hash_set<const Node*> AccumulatingNodes(const Graph& graph, const IntegerPorts& ports);

}  // namespace liteconv
