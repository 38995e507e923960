// Identities of element-wise arithmetic. The canonical forms have constants on the right, add
// rather than subtract them, and bound floats with clamp.
#include <cfloat>
#include <cmath>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "passes/match.h"
#include "passes/rules/rounding.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

Value Like(const Node& node, Value value) { return Broadcast(value, node.shape()); }
bool IsFloatOp(const Node& node) { return IsFloat(node.type().dtype); }

// c + x -> x + c
Rewrite MoveConstantRight(const Node& node) {
  if (node.operand(0).constant() == nullptr || node.operand(1).constant() != nullptr) {
    return Decline("the left operand is not the only constant");
  }
  return Rebuild(node, {node.operand(1), node.operand(0)});
}

// x + 0, x * 1, x and true, ... -> x
Rewrite DropNeutralOperand(const Node& node) {
  const double neutral = node.Is(ops::kAdd) || node.Is(ops::kSub) || node.Is(ops::kOr) ? 0 : 1;
  if (SplatOf(node.operand(1)) != neutral) return Decline("the right operand is not neutral");
  return Like(node, node.operand(0));
}

// x * 0 -> 0, of integers, which cannot be NaN
Rewrite MultiplyByZero(const Node& mul) {
  if (IsFloatOp(mul) || SplatOf(mul.operand(1)) != 0 || !IsStatic(mul.shape())) {
    return Decline("it is no product of integers with zero, of a fixed shape");
  }
  return Filled(mul.graph(), mul.type(), 0);
}

// x - c -> x + -c
Rewrite AddNegatedConstant(const Node& sub) {
  if (!IsFloatOp(sub) || sub.operand(1).constant() == nullptr) return Decline("no float constant");
  return sub.operand(0) + -sub.operand(1);
}

// x + -y -> x - y;  x - -y -> x + y;  0 - x -> -x
Rewrite AbsorbNegation(const Node& node) {
  const Value x = node.operand(0);
  if (node.Is(ops::kSub) && SplatOf(x) == 0) return Like(node, -node.operand(1));
  const Node* negation = node.operand(1).DefinedBy(ops::kNeg);
  if (negation == nullptr) return Decline("the right operand is not negated");
  return node.Is(ops::kAdd) ? x - negation->operand(0) : x + negation->operand(0);
}

// not(not(x)) -> x;  -(-x) -> x
Rewrite CancelInvolution(const Node& outer) {
  const Node* inner = outer.operand(0).DefinedBy(outer.op());
  if (inner == nullptr) return Decline("the operand is another op");
  return inner->operand(0);
}

// Whether combining two constants gives one that is no larger than the larger of them.
bool CombineCompactly(Value a, Value b) {
  return BroadcastsInto(a.shape(), b.shape()) || BroadcastsInto(b.shape(), a.shape());
}

// (x * a) * b -> x * (a * b)
Rewrite MergeScalings(const Node& node) {
  if (!node.operands().Any([](Value operand) { return operand.HasOneUse(); })) {
    return Decline("its operands are shared");
  }
  const std::optional<Scaling> outer = AsScaling(node);
  if (!outer || !outer->x.HasOneUse()) return Decline("not the only scaling of a value");
  const std::optional<Scaling> inner = AsScaling(outer->x.node());
  if (!inner || !CombineCompactly(inner->factor, outer->factor))
    return Decline("no second scaling");
  const Value factor = inner->factor * outer->factor;
  // A factor and its rounded reciprocal were meant to cancel.
  if (AllElements(factor, [](double f) { return std::abs(f - 1) <= FLT_EPSILON; })) return inner->x;
  return inner->x * factor;
}

// x * (y * c) -> (x * y) * c, where y * c is as large as x, so that c can fuse into what follows
Rewrite ScaleLast(const Node& mul) {
  for (const int64_t i : {1, 0}) {
    const Node* inner = SoleUseOf(mul.operand(i), ops::kMul);
    const Value x = mul.operand(1 - i);
    if (inner == nullptr || !IsFloatOp(mul) || x.constant() != nullptr) continue;
    const Value y = inner->operand(0);
    const bool enlarges = inner->shape() == x.shape() && Product(y.shape()) != Product(x.shape());
    if (enlarges && AllElements(inner->operand(1), IsModerateFactor)) {
      return x * y * inner->operand(1);
    }
  }
  return Decline("no operand is enlarged by a constant factor");
}

// (x + a) + b -> x + (a + b)
Rewrite MergeShifts(const Node& node) {
  const std::optional<Shift> outer = AsShift(node);
  if (!outer || !outer->x.HasOneUse()) return Decline("not the only shift of a value");
  const std::optional<Shift> inner = AsShift(outer->x.node());
  if (!inner || !CombineCompactly(inner->addend, outer->addend)) return Decline("no second shift");
  if (!AllElements(inner->addend, IsModerateAddend)) return Decline("the first addend rounds x");
  if (!SumKeeps(inner->addend, outer->addend)) return Decline("the second addend would be lost");
  return inner->x + (inner->addend + outer->addend);
}

// (x * a + b) * c -> x * a * c + b * c, so that any such chain ends as two ops
Rewrite DistributeScaling(const Node& node) {
  const std::optional<Shift> shift =
      node.operand(0).HasOneUse() ? AsShift(node.operand(0).node()) : std::nullopt;
  if (!shift || !shift->x.HasOneUse() || !AsScaling(shift->x.node())) {
    return Decline("the operand is not scaled and shifted");
  }
  const std::optional<Scaling> outer = AsScaling(node);
  if (!outer || !CombineCompactly(shift->addend, outer->factor) ||
      !AllElements(shift->addend, IsModerateAddend)) {
    return Decline("the constants do not combine");
  }
  const Value addend = shift->addend * outer->factor;
  if (!MayCancelLate(LargestMagnitude(addend) * GainAfter(node.result()), shift->x)) {
    return Decline("two large terms would cancel");
  }
  return shift->x * outer->factor + addend;
}

// x ^ 2 -> x * x;  x ^ 0.5 -> sqrt(x);  ...
Rewrite SpecializePower(const Node& power) {
  const Value x = power.operand(0);
  const std::optional<double> exponent = SplatOf(power.operand(1));
  if (exponent == 2) return Like(power, x * x);
  if (exponent == 3) return Like(power, x * x * x);
  if (IsFloatOp(power) && exponent == 0.5) return Like(power, Sqrt(x));
  if (IsFloatOp(power) && exponent == -0.5) return Like(power, Rsqrt(x));
  if (IsFloatOp(power) && exponent == -1) return Like(power, 1 / x);
  return Decline("the exponent has no cheaper form");
}

// 1 / sqrt(x) -> rsqrt(x)
Rewrite RecogniseRsqrt(const Node& div) {
  const Node* root = div.operand(1).DefinedBy(ops::kSqrt);
  if (root == nullptr || SplatOf(div.operand(0)) != 1) return Decline("not a root's reciprocal");
  return Like(div, Rsqrt(root->operand(0)));
}

// x * (1 / y) -> x / y
Rewrite DivideByReciprocal(const Node& mul) {
  for (const int64_t i : {1, 0}) {
    const Node* reciprocal = SoleUseOf(mul.operand(i), ops::kDiv);
    if (IsFloatOp(mul) && reciprocal != nullptr && SplatOf(reciprocal->operand(0)) == 1) {
      return Like(mul, mul.operand(1 - i) / reciprocal->operand(1));
    }
  }
  return Decline("no operand is a reciprocal");
}

// (a - b) * (a - b) -> squared_difference(a, b)
Rewrite RecogniseSquaredDifference(const Node& mul) {
  const Value difference = mul.operand(0);
  if (!IsFloatOp(mul) || difference != mul.operand(1) || difference.uses().size() != 2 ||
      difference.DefinedBy(ops::kSub) == nullptr) {
    return Decline("not the square of a difference that is otherwise unused");
  }
  return Build(ops::kSquaredDifference, difference.node().operands());
}

// max(x, c) -> clamp(x, c, inf)
Rewrite BoundWithClamp(const Node& node) {
  const std::optional<double> bound = SplatOf(node.operand(1));
  if (!IsFloatOp(node) || !bound || std::isnan(*bound)) return Decline("no scalar float bound");
  const Value x = node.operand(0);
  return Like(node, node.Is(ops::kMax) ? Clamp(x, *bound, INFINITY) : Clamp(x, -INFINITY, *bound));
}

Rewrite MergeClamps(const Node& outer) {
  const double lower = outer[kLower];
  const double upper = outer[kUpper];
  if (lower == -INFINITY && upper == INFINITY) return outer.operand(0);
  const Node* inner = outer.operand(0).DefinedBy(ops::kClamp);
  if (inner == nullptr) return Decline("the operand is not a clamp");
  const auto clamped = [&](double x) { return std::min(std::max(x, lower), upper); };
  return Clamp(inner->operand(0), clamped((*inner)[kLower]), clamped((*inner)[kUpper]));
}

// cast(cast(x)) -> cast(x), where the first loses nothing
Rewrite MergeCasts(const Node& outer) {
  const Node* inner = outer.operand(0).DefinedBy(ops::kCast);
  if (inner == nullptr) return Decline("the operand is not a cast");
  const Value x = inner->operand(0);
  const DType middle = inner->type().dtype;
  const DType last = outer.type().dtype;
  // Out of range, a float saturates where an integer wraps.
  const bool overflows_alike = IsFloat(middle) == IsFloat(x.dtype()) || Holds(last, x.dtype());
  if (!Holds(middle, x.dtype()) || !overflows_alike) return Decline("the first cast matters");
  return Cast(x, last);
}

// cast_i32(arg_max_i64(x)) -> arg_max_i32(x), and the same for other ops that give positions
Rewrite NarrowPositions(const Node& cast) {
  const Node& source = cast.operand(0).node();
  const bool gives_positions =
      source.Is(ops::kArgMax) || source.Is(ops::kArgMin) || source.Is(ops::kIota);
  if (!gives_positions || source.type().dtype != DType::kI64) {
    return Decline("the operand is no position in i64");
  }
  if (!source.result().HasOneUse()) return Decline("the positions would be found twice");
  const Value narrow = source.Is(ops::kIota)
                           ? Iota(cast.graph(), DType::kI32, source.shape()[0])
                           : ArgReduce(source.op(), source.operand(0), source[kAxis], DType::kI32);
  return Cast(narrow, cast.type().dtype);
}

Rewrite SimplifySelect(const Node& select) {
  const Value condition = select.operand(0);
  if (const std::optional<double> known = SplatOf(condition)) {
    return Like(select, select.operand(*known != 0 ? 1 : 2));
  }
  if (select.operand(1) == select.operand(2)) return Like(select, select.operand(1));
  const Node* negation = condition.DefinedBy(ops::kNot);
  if (negation == nullptr) return Decline("the condition is neither constant nor negated");
  return Select(negation->operand(0), select.operand(2), select.operand(1));
}

// The maximum or minimum of an i32 `x` and a scalar `bound`, if the graph has it.
Value FindBounded(Value x, const Op& op, Value bound) {
  if (!x || x.dtype() != DType::kI32 || !SplatOf(bound)) return {};
  for (const Use use : x.uses()) {
    const Node& user = *use.user;
    if (user.Is(op) && use.operand == 0 && user.type() == x.type() &&
        SplatOf(user.operand(1)) == SplatOf(bound)) {
      return user.result();
    }
  }
  return {};
}

// a <= i and i <= b -> clamp(i, a, b) == i, where a gather computes that clamp anyway
Rewrite ReuseIndexClamp(const Node& both) {
  const Node* above = SoleUseOf(both.operand(0), ops::kLessEqual);
  const Node* below = SoleUseOf(both.operand(1), ops::kLessEqual);
  if (above == nullptr || below == nullptr || above->operand(1) != below->operand(0) ||
      above->operand(1).shape() != both.shape()) {
    return Decline("not two bounds on one value");
  }
  Value index = below->operand(0);
  if (index.DefinedBy(ops::kReshape) != nullptr) index = index.node().operand(0);
  const Value clamped =
      FindBounded(FindBounded(index, ops::kMax, above->operand(0)), ops::kMin, below->operand(1));
  if (!clamped || SplatOf(above->operand(0)) > SplatOf(below->operand(1))) {
    return Decline("nothing clamps the value to those bounds");
  }
  return Reshape(Equal(clamped, index), both.shape());
}

// not(a == b) -> a != b
Rewrite InvertEquality(const Node& negation) {
  const Node* equal = SoleUseOf(negation.operand(0), ops::kEqual);
  if (equal == nullptr) return Decline("the operand is not an equality");
  return Build(ops::kNotEqual, equal->operands());
}

}  // namespace

Rules AlgebraRules() {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  return {
      {"move-constant-right", OpsWith(kCommutative), MoveConstantRight},
      {"drop-neutral-operand",
       {&kAdd, &kSub, &kMul, &kDiv, &kPow, &kAnd, &kOr},
       DropNeutralOperand},
      {"multiply-by-zero", {&kMul}, MultiplyByZero},
      {"add-negated-constant", {&kSub}, AddNegatedConstant},
      {"absorb-negation", {&kAdd, &kSub}, AbsorbNegation},
      {"cancel-involution", {&kNeg, &kNot}, CancelInvolution},
      {"merge-scalings", {&kMul, &kDiv, &kNeg}, UnlessRoundedToWhole(MergeScalings)},
      {"scale-last", {&kMul}, UnlessRoundedToWhole(ScaleLast)},
      {"merge-shifts", {&kAdd}, UnlessRoundedToWhole(MergeShifts)},
      {"distribute-scaling", {&kMul, &kDiv}, UnlessRoundedToWhole(DistributeScaling)},
      {"specialize-power", {&kPow}, SpecializePower},
      {"recognise-rsqrt", {&kDiv}, UnlessRoundedToWhole(RecogniseRsqrt)},
      {"divide-by-reciprocal", {&kMul}, UnlessRoundedToWhole(DivideByReciprocal)},
      {"recognise-squared-difference", {&kMul}, RecogniseSquaredDifference},
      {"bound-with-clamp", {&kMax, &kMin}, BoundWithClamp},
      {"merge-clamps", {&kClamp}, MergeClamps},
      {"merge-casts", {&kCast}, MergeCasts},
      {"narrow-positions", {&kCast}, NarrowPositions},
      {"simplify-select", {&kSelect}, SimplifySelect},
      {"reuse-index-clamp", {&kAnd}, ReuseIndexClamp},
      {"invert-equality", {&kNot}, InvertEquality},
  };
}

}  // namespace liteconv
