// XLA has no instruction for erfc, so JAX's exact GELU arrives as some sixty ops.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// The y for which `value` is XLA's float32 expansion of erfc(y), as simplifying leaves it. No value
// if any op or coefficient differs.
Value ErfcArgument(Value value);

}  // namespace liteconv
