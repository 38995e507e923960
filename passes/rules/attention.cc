// What exporters write around the two products of attention.
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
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

// batch_matmul(q: [G * R, M, K], k: [G, K, N] with each matrix R times) ->
// batch_matmul(q: [G, R * M, K], k), for heads that share their keys and values.
Rewrite StackSharingHeads(const Node& product) {
  const Value lhs = product.operand(0);
  const Value rhs = product.operand(1);
  const Node* merge = SoleUseOf(rhs, ops::kReshape);
  const Node* repeat = SoleUseOf(merge != nullptr ? merge->operand(0) : rhs, ops::kBroadcast);
  const int64_t heads = rhs.rank() - 3;
  if (repeat == nullptr || heads < 0 || repeat->type().rank() < 3 || product[kAdjointLhs]) {
    return Decline("its right operand is not repeated");
  }
  const Value shared = repeat->operand(0);
  const int64_t copies = shared.rank() - 3;
  const Dim times = repeat->shape()[copies];
  const Dims batch = rhs.shape().Sub(0, heads + 1);
  if (!times.is_static() || times == 0 || shared.shape() != repeat->shape().With(copies, 1) ||
      shared.shape().Sub(copies + 1) != rhs.shape().Sub(heads + 1)) {
    return Decline("it does not repeat whole matrices, one after another");
  }
  const Dim groups = FloorDiv(batch[heads], times);
  if (groups * times != batch[heads] || lhs.shape().Sub(0, lhs.rank() - 2) != batch) {
    return Decline("the left operand has no matrix for each copy");
  }
  const Dims stacked = batch.With(heads, groups) + Dims{times * lhs.dim(-2), lhs.dim(-1)};
  return Reshape(
      Rebuild(product, {Reshape(lhs, stacked), Reshape(shared, rhs.shape().With(heads, groups))}),
      product.shape());
}

bool IsFiniteConstant(Value value) {
  return AllElements(value, [](double x) { return std::isfinite(x); });
}

bool OnlyMoves(const Node& node) {
  return node.Is(ops::kReshape) || node.Is(ops::kTranspose) || node.Is(ops::kSlice) ||
         node.Is(ops::kBroadcast);
}

// What `value` only rearranges, cuts, repeats and scales.
Value Unmoved(Value value) {
  for (;; value = value.node().operand(0)) {
    value = AsScaled(value).base;
    if (!OnlyMoves(value.node())) return value;
  }
}

bool IsFiniteMask(Value mask) {
  if (mask.DefinedBy(ops::kReshape) != nullptr) mask = mask.node().operand(0);
  const Node* select = mask.DefinedBy(ops::kSelect);
  return select != nullptr ? select->operands().Sub(1).All(IsFiniteConstant)
                           : IsFiniteConstant(mask);
}

bool IsAboveZero(Value value) {
  const Affine sum = AsAffine(value);
  return sum.scale > 0 && sum.offset > 0 && IsModerateFactor(sum.offset) &&
         IsKnownNonNegative(sum.base);
}

// The values that make `value` finite by being so, short of an overflow. Empty if none do.
std::optional<Values> FiniteIf(Value value) {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  const Node& node = value.node();
  if (!IsFloat(value.dtype()) || AllElements(value, IsModerateAddend)) return Values();
  if (const Affine scaled = AsScaled(value); scaled.base != value && IsModerateFactor(scaled.scale))
    return Values{scaled.base};
  // Weights are taken on trust, since reading them would take too long.
  if (node.Is(kFullyConnected) &&
      (node.operand(1).constant() != nullptr || IsQuantizedConstant(node.operand(1)))) {
    return Values{node.operand(0)};
  }
  const List<const Op*> tame = {&kAdd,  &kSub,  &kMul,    &kSin,         &kCos, &kCast,
                                &kMean, &kIota, &kConcat, &kBatchMatMul, &kTanh};
  const bool is_tame = OnlyMoves(node) || tame.Contains(&node.op()) ||
                       (node.Is(kRsqrt) && IsAboveZero(node.operand(0)));
  return is_tame ? std::optional(node.operands()) : std::nullopt;
}

// Whether `value` is finite if `tokens` is, as queries and keys are when rotated or normalized.
bool IsFiniteWith(Value value, Value tokens) {
  constexpr int64_t kMostValues = 100;
  Values needed = {tokens, value};
  for (int64_t i = 1; i < needed.size(); ++i) {
    const std::optional<Values> sources = FiniteIf(needed[i]);
    if (!sources || needed.size() + sources->size() > kMostValues) return false;
    for (const Value source : *sources) {
      if (!needed.Contains(source)) needed.push_back(source);
    }
  }
  return true;
}

// Whether `logits` are finite wherever it matters, as in self-attention: a token that is not finite
// spoils the values too, and so the product of `probabilities` with them, whatever those are.
bool IsFiniteWithValues(Value logits, Value probabilities) {
  const Node* mixing = OnlyUser(probabilities);
  if (mixing != nullptr && mixing->Is(ops::kReshape)) mixing = OnlyUser(mixing->result());
  if (mixing == nullptr || !mixing->Is(ops::kBatchMatMul)) return false;
  return mixing->operands().Any([&](Value operand) {
    const Node* values = Unmoved(operand).DefinedBy(ops::kFullyConnected);
    return values != nullptr && IsFiniteWith(logits, values->operand(0));
  });
}

// select(p != p, c, p) -> p, for the probabilities of self-attention. The guard is for rows that
// are all -inf, which a finite mask does not make.
Rewrite DropAttentionGuard(const Node& select) {
  const Value p = select.operand(2);
  const Node* is_nan = select.operand(0).DefinedBy(ops::kNotEqual);
  if (is_nan == nullptr || !is_nan->operands().AllAre(p) || p.DefinedBy(ops::kSoftmax) == nullptr ||
      p.shape() != select.shape()) {
    return Decline("it does not replace the NaN of a softmax");
  }
  Value logits = p.node().operand(0);
  if (logits.DefinedBy(ops::kAdd) != nullptr && IsFiniteMask(logits.node().operand(1))) {
    logits = logits.node().operand(0);
  }
  if (!IsFiniteWithValues(logits, select.result())) {
    return Decline("queries, keys and values do not come from the same tokens");
  }
  return p;
}

// softmax(select(mask, x, -huge)) -> softmax(x + select(mask, 0, -huge)), which XNNPACK takes.
Rewrite MaskByAdding(const Node& softmax) {
  // A sum with the first loses the logit. Up to the second, the logit is multiplied by 0 before.
  constexpr double kAbsorbing = -1e30;
  constexpr double kMildestMask = -1e9;
  const Node* select = SoleUseOf(softmax.operand(0), ops::kSelect);
  if (select == nullptr) return Decline("the operand is not a selection for it alone");
  const Value mask = select->operand(0);
  const int64_t kept = SplatOf(select->operand(2)) ? 1 : 2;
  const Value x = select->operand(kept);
  const std::optional<double> fill = SplatOf(select->operand(3 - kept));
  if (!fill || x.shape() != select->shape() ||
      (mask.constant() == nullptr && mask.shape() == x.shape())) {
    return Decline("the mask is neither constant nor smaller than the logits");
  }
  if (*fill > kMildestMask) return Decline("a masked logit would still count");
  if (!IsFiniteWithValues(x, softmax.result())) {
    return Decline("what it masks may be infinite or NaN");
  }
  const auto choose = [&](double if_kept, double if_masked) {
    return Rebuild(
        *select,
        select->operands().With(kept, Scalar(x, if_kept)).With(3 - kept, Scalar(x, if_masked)));
  };
  return Rebuild(softmax, {(*fill <= kAbsorbing ? x : x * choose(1, 0)) + choose(0, *fill)});
}

}  // namespace

Rules AttentionRules() {
  return {
      {"merge-operand-scales", {&ops::kBatchMatMul}, MergeOperandScales},
      {"stack-sharing-heads", {&ops::kBatchMatMul}, StackSharingHeads},
      {"mask-by-adding", {&ops::kSoftmax}, MaskByAdding},
      {"drop-attention-guard", {&ops::kSelect}, DropAttentionGuard},
  };
}

}  // namespace liteconv
