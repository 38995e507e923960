// The GPU's kernels are right on operands that are computed, distinct and of the result's shape.
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "passes/devices/substitutes.h"

namespace liteconv {
namespace {

Rewrite ComputeConstant(const Node& node) {
  const Values& operands = node.operands();
  const int64_t constant = IsWeight(operands[0]) ? 0 : 1;
  const Values computed = operands.Filter([](Value operand) { return !IsWeight(operand); });
  if (computed.empty()) return Decline("all its operands are constants");
  return Rebuild(node, operands.With(constant, AtRunTime(operands[constant], computed[0])));
}

// An op between two others keeps the GPU from merging them.
Value TimesOne(Value x) { return Build(ops::kMul, {x, Scalar(x, 1)}); }

Rewrite KeepApart(const Node& node) { return TimesOne(Rebuild(node, node.operands())); }

Rewrite KeepOperandApart(const Node& node) {
  return Rebuild(node, node.operands().With(0, TimesOne(node.operand(0))));
}

// op(x[..., 1], constant[n]) -> op(broadcast(x)[..., n], constant)
Rewrite RepeatSingleChannel(const Node& node) {
  return Rebuild(node, node.operands().Map(
                           [&](Value x) { return IsWeight(x) ? x : Broadcast(x, node.shape()); }));
}

// op(x, x) -> op(x, x * 1)
Rewrite SeparateOperands(const Node& node) {
  const Values& operands = node.operands();
  const int64_t repeated = operands[0] == operands[1] ? 1 : operands.size() - 1;
  const Value x = operands[repeated];
  return Rebuild(node,
                 operands.With(repeated, x.dtype() == DType::kBool ? Not(Not(x)) : TimesOne(x)));
}

Rewrite SelectWhole(const Node& select) {
  const auto whole = [&](Value branch) {
    const bool is_number = branch.constant() != nullptr && branch.shape().AllAre(1);
    return is_number ? Reshape(branch, {}) : Broadcast(branch, select.shape());
  };
  const Values branches = select.operands().Sub(1).Map(whole);
  if (branches == select.operands().Sub(1)) return Decline("its branches are whole");
  const bool has_shape = branches.Any([](Value branch) { return branch.rank() > 0; });
  const Value condition = select.operand(0);
  return Select(has_shape ? condition : Reshape(condition, select.shape()), branches[0],
                branches[1]);
}

// layer(x) -> layer(slice(pad(x))). The pad writes zeros into the idle lanes, and the slice keeps
// them.
Rewrite ClearIdleLanes(const Node& node) {
  const Value x = node.operand(0);
  if (!x.dim(-1).is_static()) return Decline("its last size is dynamic");
  const Dims none(x.rank(), 0);
  const Value padded =
      Pad(x, none, none.With(x.rank() - 1, FloorMod(-x.dim(-1), kChannelsPerTexel)));
  return Rebuild(node, node.operands().With(0, Slice(padded, none, x.shape())));
}

}  // namespace

Value AtRunTime(Value constant, Value computed) {
  const Dims none(computed.rank(), 0);
  // An axis that may be empty has no first element to take.
  const Dims spare = computed.shape().Map([](Dim size) { return Dim(size.lowest() < 1 ? 1 : 0); });
  const Value source = spare == none ? computed : Pad(computed, none, spare);
  const Value element = Slice(source, none, Dims(computed.rank(), 1));
  const Value either = Reshape(Cast(element, DType::kBool), Dims(constant.rank(), 1));
  return Select(either, constant, constant);
}

DeviceSubstitutes OperandSubstitutes() {
  return {
      {"clear-idle-lanes", ClearIdleLanes},
      {"compute-constant", ComputeConstant},
      {"keep-apart", KeepApart},
      {"keep-operand-apart", KeepOperandApart},
      {"repeat-single-channel", RepeatSingleChannel},
      {"select-whole", SelectWhole},
      {"separate-operands", SeparateOperands},
  };
}

}  // namespace liteconv
