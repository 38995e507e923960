// Small systems of equations, solved by unrolled elimination. The matrices are the last two axes.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// For the importers' tables.
inline constexpr std::string_view kSystemLimits =
    "at most 64 rows; a matrix without a result gives infinities or NaN";

// The x for which matrices * x = sides.
Value Solve(Value matrices, Value sides);
// The same, reading only the lower or only the upper triangle.
Value SolveTriangular(Value matrices, Value sides, bool is_lower);
Value Inverted(Value matrices);
// The lower factor, from the lower triangle.
Value Cholesky(Value matrices);

}  // namespace liteconv
