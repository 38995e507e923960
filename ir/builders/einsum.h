// Einstein summation, spelt out as diagonals, sums and dot_generals.
#pragma once

#include <string_view>

#include "ir/graph.h"

namespace liteconv {

// NumPy's einsum. An ellipsis that the output leaves out is summed over, as in PyTorch and JAX.
Value Einsum(std::string_view equation, const Values& operands);

}  // namespace liteconv
