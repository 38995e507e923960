// Division as XLA defines it. An integer divided by zero has all bits set, and leaves itself as the
// remainder, where the runtime's kernels would fail.
#pragma once

#include "ir/graph.h"

namespace liteconv::xla {

// These round the quotient towards zero.
Value Quotient(Value a, Value b);
Value Remainder(Value a, Value b);

// These round it down, with the results for a zero that follow from JAX's spelling of them.
Value FlooredQuotient(Value a, Value b);
Value FlooredRemainder(Value a, Value b);

}  // namespace liteconv::xla
