// Turns "needs a fixed size", wherever it was refused, into the --shape flags that fix that size.
#pragma once

#include <functional>

#include "ir/graph.h"

namespace liteconv {

// Runs `work` on the module, and appends the flags to such a refusal.
void AdvisingShapes(const Module& module, const std::function<void()>& work);

}  // namespace liteconv
