// Checks a graph's invariants by inferring every type again.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// Refuses a cycle, a stale type, a broken use list and a dynamic size that no input has.
void Verify(const Graph& graph);

}  // namespace liteconv
