// Finds the arithmetic that no precision but float32 serves: on sizes, coordinates, indices, angles
// and epsilons.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "ir/graph.h"

namespace liteconv {

// In both, `order` has operands first.

// The nodes that compute from sizes and integer inputs alone; the element-wise and moving nodes
// that lead to an index, a whole number, an angle or into non-max suppression; and those that read
// only such nodes, like an interpolation's weights.
absl::flat_hash_set<const Node*> CoordinateNodes(const List<Node*>& order);

// The nodes that keep a value from zero, and the logarithm, root or division that needs that.
absl::flat_hash_set<const Node*> EpsilonNodes(const List<Node*>& order);

}  // namespace liteconv
