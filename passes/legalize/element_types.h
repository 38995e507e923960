// The rules of TypeRules() that have files of their own.
#pragma once

#include "passes/rule.h"

namespace liteconv {

// A dense layer or matrix product of integers, exactly.
Rewrite MultiplyIntegers(const Node& product);
// An op that picks strings from one tensor, as a gather from a vector.
Rewrite GatherStrings(const Node& node);

}  // namespace liteconv
