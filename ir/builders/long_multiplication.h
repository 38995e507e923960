// Exact products of integers from the kernels for floats, which are the only ones that take plain
// numbers.
#pragma once

#include <functional>

#include "ir/graph.h"

namespace liteconv {

// `product` is linear in both operands, and sums at most `terms` products for each element. It is
// applied in f32 to digits so short that those sums are exact. An absent `addend` is zero.
Value MultiplyByDigits(Value lhs, Value rhs, Value addend, Dim terms,
                       const std::function<Value(Value, Value)>& product);

}  // namespace liteconv
