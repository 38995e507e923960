// Minima, maxima and their places.
#pragma once

#include "converter/hlo/instruction.h"
#include "ir/ops/search.h"

namespace liteconv::hlo {

// A reduce of values together with their indices.
Values ReduceWithIndex(const Instruction& op);

}  // namespace liteconv::hlo
