// The one worklist driver: applies rules, folds constants, merges common subexpressions and drops
// dead nodes, until nothing changes.
#pragma once

#include "passes/options.h"
#include "passes/rule.h"

namespace liteconv {

// Refuses if a rule changes a type or if the rules do not converge. False if nothing changed.
bool ApplyRules(Graph& graph, const Rules& rules, const PassOptions& options);

}  // namespace liteconv
