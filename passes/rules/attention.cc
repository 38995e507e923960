// What PyTorch's exporters write around the two products of attention.
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "passes/match.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

// batch_matmul(x * a, y * b) -> batch_matmul(x * (a * b), y)
Rewrite MergeOperandScales(const Node& product) {
  const auto is_scaled = [](Value x) {
    return x.HasOneUse() && AsScaled(x).base != x && IsModerateFactor(AsScaled(x).scale);
  };
  if (!IsFloat(product.type().dtype) || !product.operands().All(is_scaled)) {
    return Decline("its operands are not both scaled for it alone");
  }
  const Affine lhs = AsScaled(product.operand(0));
  const Affine rhs = AsScaled(product.operand(1));
  return Rebuild(product, {lhs.base * (lhs.scale * rhs.scale), rhs.base});
}

bool IsFiniteConstant(Value value) {
  return value.constant() != nullptr &&
         AllElements(value, [](double x) { return std::isfinite(x); });
}

// What `value` only rearranges, cuts and scales.
Value Unmoved(Value value) {
  for (;; value = value.node().operand(0)) {
    value = AsScaled(value).base;
    const Node& node = value.node();
    if (!node.Is(ops::kReshape) && !node.Is(ops::kTranspose) && !node.Is(ops::kSlice)) return value;
  }
}

bool IsFiniteMask(Value mask) {
  if (mask.DefinedBy(ops::kReshape) != nullptr) mask = mask.node().operand(0);
  const Node* select = mask.DefinedBy(ops::kSelect);
  return select != nullptr ? select->operands().Sub(1).All(IsFiniteConstant)
                           : IsFiniteConstant(mask);
}

// The input of the dense layer that `value` comes from.
Value ProjectedFrom(Value value) {
  const Node* dense = Unmoved(value).DefinedBy(ops::kFullyConnected);
  return dense != nullptr ? dense->operand(0) : Value();
}

// select(p != p, c, p) -> p, for the probabilities of self-attention. The guard is for rows that
// are all -inf, which a finite mask does not make. Short of an overflow, any other NaN comes from a
// token that is not finite, and that token's values spoil the result with or without the guard.
Rewrite DropAttentionGuard(const Node& select) {
  const Value p = select.operand(2);
  const Node* is_nan = select.operand(0).DefinedBy(ops::kNotEqual);
  const Node* mixing = OnlyUser(select.result());
  if (is_nan == nullptr || !is_nan->operands().AllAre(p) || p.DefinedBy(ops::kSoftmax) == nullptr ||
      p.shape() != select.shape() || mixing == nullptr || !mixing->Is(ops::kBatchMatMul)) {
    return Decline("it does not replace NaN between a softmax and a product");
  }
  Value logits = p.node().operand(0);
  if (logits.DefinedBy(ops::kAdd) != nullptr && IsFiniteMask(logits.node().operand(1))) {
    logits = logits.node().operand(0);
  }
  const Node* scores = AsScaled(logits).base.DefinedBy(ops::kBatchMatMul);
  if (scores == nullptr) return Decline("the logits are not a product plus a finite mask");
  const Value tokens = ProjectedFrom(mixing->operand(1));
  if (!tokens || !scores->operands().Map(ProjectedFrom).AllAre(tokens)) {
    return Decline("queries, keys and values do not come from the same tokens");
  }
  return p;
}

}  // namespace

Rules AttentionRules() {
  return {
      {"merge-operand-scales", {&ops::kBatchMatMul}, MergeOperandScales},
      {"drop-attention-guard", {&ops::kSelect}, DropAttentionGuard},
  };
}

}  // namespace liteconv
