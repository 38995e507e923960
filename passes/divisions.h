// The runtime's integer division ends the run at a divisor of 0, and on x86 the whole process when
// it divides the lowest integer by -1.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// Keeps -1 from the kernels, and 0 where a `select` may discard the result, as in
// `where(b != 0, a / b, 0)`. Any other division by zero stays the error that it is in the source.
void GuardIntegerDivisions(Graph& graph);

}  // namespace liteconv
