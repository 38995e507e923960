// Finds the normalizations. Squares have so wide a range that a small variance would round to zero,
// along with the epsilon that keeps the division finite.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "ir/graph.h"

namespace liteconv {

// The nodes from the mean and the squares of a value up to its division by their root. `order` has
// operands first.
absl::flat_hash_set<const Node*> NormalizationNodes(const List<Node*>& order);

}  // namespace liteconv
