// Quantized arrays. Their values are held as floats that lie on the type's grid, which is the form
// from which the passes make integer kernels.
#pragma once

#include "converter/xla/ops/operation.h"

namespace liteconv::xla {

Value ToLevels(Value real, const Grid& grid);
Value FromLevels(Value levels, const Grid& grid);

// What the result of `op`'s translation becomes in a type with this grid. It may be the levels.
Value OnGrid(const Operation& op, Value result, const Grid& grid);

// For a sum or a product of many elements, which StableHLO would round after each.
void RefuseQuantized(const Operation& op);

}  // namespace liteconv::xla
