#include "passes/layout/permute.h"

#include "absl/container/flat_hash_set.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

bool Follows(const Node& node, int64_t operand) {
  return node.op().IsData(operand) && node.operand(operand).rank() > 0;
}

}  // namespace

bool IsPermutable(const Node& node) {
  if (!node.op().Has(kPermutable) || node.type().rank() < 2 || IsWeight(node.result()))
    return false;
  if (node.Is(ops::kGather)) return node.operand(1).rank() == 1 && node[kBatchDims] == 0;
  return node.op().Has(kElementwise) || node.type().rank() == node.operand(0).rank();
}

Values FollowingOperands(const Node& node) {
  Values following;
  absl::flat_hash_set<Value> seen;
  for (int64_t i = 0; i < node.operands().size(); ++i) {
    if (Follows(node, i) && seen.insert(node.operand(i)).second)
      following.push_back(node.operand(i));
  }
  return following;
}

Value TransposeBroadcasting(Value value, const Ints& perm) {
  return Transpose(ExtendToRank(value, perm.size()), perm);
}

Value Permuted(const Node& node, const Ints& perm, const std::function<Value(Value)>& transposed) {
  const Values operands = Range(node.operands().size()).Map([&](int64_t i) {
    return Follows(node, i) ? transposed(node.operand(i)) : node.operand(i);
  });
  return Build(node.op(), operands, node.attrs().Permuted(perm));
}

std::optional<Ints> PermAfterReduction(const Node& node, const Ints& perm) {
  const bool is_arg = node.Is(ops::kArgMax) || node.Is(ops::kArgMin);
  if (!is_arg && (!Reductions().Contains(&node.op()) || node[kKeepDims])) return std::nullopt;
  const Ints kept = perm.Pick(OtherAxes(is_arg ? Ints{node[kAxis]} : node[kAxes], perm.size()));
  const Ints stored = Sorted(kept);
  return kept.Map([&](int64_t axis) { return stored.IndexOf(axis); });
}

}  // namespace liteconv
