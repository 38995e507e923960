// Minima, maxima and their places.
#pragma once

#include "converter/hlo/instruction.h"

namespace liteconv::hlo {

// Reverses the order of all values of the element type, and is its own inverse.
Value Mirrored(Value x);
// A reduce of values together with their indices.
Values ReduceWithIndex(const Instruction& op);

}  // namespace liteconv::hlo
