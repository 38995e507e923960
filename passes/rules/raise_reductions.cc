// Recognises means, variances and softmaxes that are spelt out with sums.
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"
#include "passes/kernels/table.h"
#include "passes/match.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

// sum(x) / n -> mean(x)
Rewrite RecogniseMean(const Node& node) {
  const Node* sum = SoleUseOf(node.operand(0), ops::kSum);
  if (sum == nullptr || !IsFloat(node.type().dtype) || sum->shape() != node.shape()) {
    return Decline("the operand is not a sum of floats for this node alone");
  }
  const Dim count = Product(sum->operand(0).shape().Pick((*sum)[kAxes]));
  const Node* cast = node.operand(1).DefinedBy(ops::kCast);
  const Affine scaled = AsScaled(node.result());
  const bool divides_by_count =
      count.is_static()
          ? scaled.base == sum->result() && IsClose(scaled.scale * count.estimate(), 1)
          : node.Is(ops::kDiv) && cast != nullptr && KnownDims(cast->operand(0)) == Dims{count};
  if (!divides_by_count) return Decline("the divisor is not the number of elements");
  return Build(ops::kMean, sum->operands(), sum->attrs());
}

// The x for which `value` is x * x.
Value SquaredValue(Value value) {
  const Node* mul = value.DefinedBy(ops::kMul);
  return mul != nullptr && mul->operand(0) == mul->operand(1) ? mul->operand(0) : Value();
}

// mean(x * x) - mean(x) * mean(x) -> mean(squared_difference(x, mean(x)))
Rewrite RecogniseVariance(const Node& sub) {
  const Node* of_squares = SoleUseOf(sub.operand(0), ops::kMean);
  const Value root = SquaredValue(sub.operand(1));
  const Node* mean = root ? root.DefinedBy(ops::kMean) : nullptr;
  if (of_squares == nullptr || mean == nullptr || mean->attrs() != of_squares->attrs() ||
      SquaredValue(of_squares->operand(0)) != mean->operand(0) || !IsFloat(sub.type().dtype)) {
    return Decline("not the mean square less the squared mean, over the same axes");
  }
  const Value x = mean->operand(0);
  if (x.rank() > KernelNamed("SQUARED_DIFFERENCE").broadcast_rank) {
    return Decline("the kernel would need reshapes around it");
  }
  const Value centre = (*mean)[kKeepDims] ? root : Unsqueeze(root, (*mean)[kAxes]);
  return Rebuild(*mean, {Build(ops::kSquaredDifference, {x, centre})});
}

// relu(variance) -> variance
Rewrite DropVarianceBound(const Node& clamp) {
  const Node* mean = clamp.operand(0).DefinedBy(ops::kMean);
  if (!IsRelu(clamp) || mean == nullptr || !mean->operand(0).DefinedBy(ops::kSquaredDifference)) {
    return Decline("not a mean of squares that is bounded by zero");
  }
  return mean->result();
}

// The axis along which `value` is `op` of `x`, shaped to broadcast back against `x`.
std::optional<int64_t> AxisReduced(Value value, const Op& op, Value x) {
  const Node* reshape = value.DefinedBy(ops::kReshape);
  const Node* reduction = (reshape != nullptr ? reshape->operand(0) : value).DefinedBy(op);
  if (reduction == nullptr || reduction->operand(0) != x || (*reduction)[kAxes].size() != 1 ||
      value.rank() > x.rank()) {
    return std::nullopt;
  }
  const int64_t axis = (*reduction)[kAxes][0];
  if (ExtendToRank(value.shape(), x.rank()) != x.shape().With(axis, 1)) return std::nullopt;
  return axis;
}

// exp(x) / sum(exp(x)) -> softmax(x)
Rewrite RecogniseSoftmax(const Node& div) {
  const Node* exp = div.operand(0).DefinedBy(ops::kExp);
  const std::optional<int64_t> axis = AxisReduced(div.operand(1), ops::kSum, div.operand(0));
  if (exp == nullptr || !axis) return Decline("not an exponential over its sum along one axis");
  return Softmax(exp->operand(0), *axis);
}

// x - log(sum(exp(x))) -> log_softmax(x)
Rewrite RecogniseLogSoftmax(const Node& sub) {
  const Node* log = sub.operand(1).DefinedBy(ops::kLog);
  if (log == nullptr) return Decline("no logarithm is subtracted");
  for (const Use use : sub.operand(0).uses()) {
    if (!use.user->Is(ops::kExp)) continue;
    const std::optional<int64_t> axis = AxisReduced(log->operand(0), ops::kSum, use.user->result());
    if (axis) return LogSoftmax(sub.operand(0), *axis);
  }
  return Decline("it is not the logarithm of the summed exponentials");
}

// log(softmax(x)) -> log_softmax(x)
Rewrite MergeLogOfSoftmax(const Node& log) {
  const Node* softmax = SoleUseOf(log.operand(0), ops::kSoftmax);
  if (softmax == nullptr) return Decline("the operand is not a softmax for this node alone");
  return LogSoftmax(softmax->operand(0), (*softmax)[kAxis]);
}

// softmax(x - max(x)) -> softmax(x)
Rewrite DropSoftmaxShift(const Node& softmax) {
  const Node* sub = softmax.operand(0).DefinedBy(ops::kSub);
  if (sub == nullptr ||
      AxisReduced(sub->operand(1), ops::kReduceMax, sub->operand(0)) != softmax[kAxis]) {
    return Decline("the maximum along its axis is not subtracted");
  }
  return Rebuild(softmax, {sub->operand(0)});
}

}  // namespace

Rules RaiseReductionRules() {
  return {
      {"recognise-mean", {&ops::kMul, &ops::kDiv}, RecogniseMean},
      {"recognise-variance", {&ops::kSub}, RecogniseVariance},
      {"drop-variance-bound", {&ops::kClamp}, DropVarianceBound},
      {"recognise-softmax", {&ops::kDiv}, RecogniseSoftmax},
      {"recognise-log-softmax", {&ops::kSub}, RecogniseLogSoftmax},
      {"merge-log-of-softmax", {&ops::kLog}, MergeLogOfSoftmax},
      {"drop-softmax-shift", {&ops::kSoftmax, &ops::kLogSoftmax}, DropSoftmaxShift},
  };
}

}  // namespace liteconv
