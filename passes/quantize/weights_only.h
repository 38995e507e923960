// Which constants of a node the float16, dynamic and int4 precisions round, and how.
#pragma once

#include "passes/quantize/plan.h"
#include "passes/quantize/rounding.h"

namespace liteconv {

// With fewer elements, a tensor's scales and its DEQUANTIZE take more room than rounding saves.
inline constexpr int64_t kFewestQuantized = 1024;

// Each returns what to use in place of an operand, or no value if it is to stay. A layer's weights
// have to be replaced before its bias is asked for.
Value AsFloat16(WeightRounder& rounder, const Node& node, int64_t operand);
Value AsIntegers(WeightRounder& rounder, const Node& node, int64_t operand, const NodePlan& plan);

}  // namespace liteconv
