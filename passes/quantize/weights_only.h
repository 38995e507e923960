// Which constants of a node the float16 and dynamic precisions round, and how.
#pragma once

#include "passes/quantize/rounding.h"

namespace liteconv {

// Each returns what to use in place of an operand, or no value if it is to stay. A layer's weights
// have to be replaced before its bias is asked for.
Value AsFloat16(WeightRounder& rounder, const Node& node, int64_t operand);
Value AsInt8(WeightRounder& rounder, const Node& node, int64_t operand);

}  // namespace liteconv
