#pragma once

#include "ir/graph.h"

namespace liteconv {

// Whether two graphs have the same interface, nodes and constants, whatever the nodes are named.
bool AreEquivalent(const Graph& a, const Graph& b);

}  // namespace liteconv
