// Finds the arithmetic on coordinates, for which a few hundred levels are too coarse.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "ir/graph.h"

namespace liteconv {

// The element-wise and moving nodes that lead to an index or into non-max suppression, and those
// that read only such nodes, like an interpolation's weights. `order` has operands first.
absl::flat_hash_set<const Node*> CoordinateNodes(const List<Node*>& order);

}  // namespace liteconv
