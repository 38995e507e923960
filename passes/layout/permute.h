// How a permutation passes through an op, as its definition says.
#pragma once

#include "ir/graph.h"

namespace liteconv {

bool IsPermutable(const Node& node);
// The operands that have to be transposed along with the node.
Values FollowingOperands(const Node& node);
// `value`, broadcast to the permutation's rank and transposed.
Value TransposeBroadcasting(Value value, const Ints& perm);
// The node's result transposed by `perm`, computed from operands that `transposed` provides.
Value Permuted(const Node& node, const Ints& perm, const std::function<Value(Value)>& transposed);

// The permutation that is left on a reduction's result when its operand is transposed by `perm`.
// Empty unless `node` is a reduction that drops its axes.
std::optional<Ints> PermAfterReduction(const Node& node, const Ints& perm);

}  // namespace liteconv
