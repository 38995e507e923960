// Pools, with a window along every axis so that they work in any layout. Padding only places the
// window: padded positions take no part, not even in an average's divisor.
#pragma once

#include "ir/build.h"
#include "ir/ops/window.h"

namespace liteconv {

namespace ops {
extern const Op kMaxPool, kAvgPool;
}  // namespace ops

// These also take dilated windows, which they spell out.
Value MaxPool(Value x, const Window& window);
Value AvgPool(Value x, const Window& window);
Value SumPool(Value x, const Window& window);

Window PoolWindow(const Node& pool);
Attrs PoolAttrs(const Window& window);
// The value that never wins a maximum.
Value LowestScalar(Value like);

}  // namespace liteconv
