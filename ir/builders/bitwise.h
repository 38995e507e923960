// Operations on the bits of integers of any type, exact for all values.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// Of bools, these four are the logical ops.
Value BitwiseAnd(Value a, Value b);
Value BitwiseOr(Value a, Value b);
Value BitwiseXor(Value a, Value b);
Value BitwiseNot(Value x);

// An amount that is negative, or the width or more, shifts every bit out.
Value ShiftLeft(Value x, Value amount);
Value ShiftRightLogical(Value x, Value amount);
// Repeats the highest bit, even of an unsigned type.
Value ShiftRightArithmetic(Value x, Value amount);
// Arithmetic if the type is signed, else logical.
Value ShiftRight(Value x, Value amount);

// Both yield the type of `x`.
Value PopulationCount(Value x);
Value CountLeadingZeros(Value x);

}  // namespace liteconv
