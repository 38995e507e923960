#include "passes/rules/loops.h"

#include "ir/ops/control_flow.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"
#include "passes/legalize/legalize.h"

namespace liteconv {
namespace {

// WHILE takes a state of 0 rows that becomes one of 1 row for a state of fixed size. Behind a
// leading unit axis it sees the change.
Rewrite GuardGrowingState(const Node& loop) {
  const Ints added = Range(StateCount(loop)).Map([&](int64_t state) -> int64_t {
    const Value last = loop.result(state);
    return last.rank() > 0 && last.dim(0).lowest() <= 0 &&
           last.dim(0) != loop.operand(state).dim(0);
  });
  if (added.AllAre(0)) return Decline("no state changes its number of rows");
  return Rewrite(WithLeadingAxesOnStates(loop, added));
}

// While both branches yield the same sizes, IF has them write straight into its results. Once the
// sizes differ it copies instead, but the branches go on writing to the old addresses. One more
// result, whose size always differs, makes it copy from the first call on.
Rewrite TellBranchesApart(const Node& branch) {
  bool may_differ = false;
  for (int64_t i = 0; i < branch.results().size(); ++i) {
    const Dims a = branch[kThen]->outputs()[i]->operand(0).shape();
    const Dims b = branch[kElse]->outputs()[i]->operand(0).shape();
    for (int64_t axis = 0; axis < a.size(); ++axis) {
      if (IsLess(a[axis], b[axis]) == true || IsLess(b[axis], a[axis]) == true) {
        return Decline("its branches never yield the same sizes");
      }
    }
    may_differ = may_differ || a != b;
  }
  if (!may_differ) return Decline("its branches always yield the same sizes");
  const auto with_marker = [&](const Key<Subgraph>& which, int64_t size) {
    return [&branch, &which, size](Graph& inner) {
      return Inline(inner, *branch[which], branch.operands().Sub(1)) +
             Values{Filled(inner, {DType::kI32, {size}}, 0)};
    };
  };
  const Values results = If(branch.operand(0), with_marker(kThen, 1), with_marker(kElse, 2));
  return Rewrite(results.Sub(0, branch.results().size()));
}

// A list of images of free size starts empty. The runtime mishandles a tensor that is declared with
// both a 0 and a free size, but not one whose 0 is computed.
Value WithoutFixedZero(Value state) {
  if (!state.shape().Contains(0) || IsStatic(state.shape())) return state;
  const Dim zero = Disguised(state.graph(), 0);
  const Dims shape = state.shape().Map([&](Dim size) { return size == 0 ? zero : size; });
  return Filled(state.graph(), {state.dtype(), shape}, 0);
}

}  // namespace

Values WithLeadingAxesOnStates(const Node& loop, const Ints& added) {
  const auto change = [&](Values states, Value (*reshape)(Value, const Ints&)) {
    for (int64_t i = 0; i < added.size(); ++i) {
      if (added[i] > 0) states[i] = reshape(states[i], Range(added[i]));
    }
    return states;
  };
  const auto run = [&](Graph& inner, const Key<Subgraph>& which, const Values& states) {
    return Inline(inner, *loop[which],
                  change(states, Squeeze) + loop.operands().Sub(states.size()));
  };
  const Values last = While(
      change(loop.operands().Sub(0, StateCount(loop)).Map(WithoutFixedZero), Unsqueeze),
      [&](Graph& inner, const Values& states) { return run(inner, kCondition, states)[0]; },
      [&](Graph& inner, const Values& states) {
        return change(run(inner, kBody, states), Unsqueeze);
      });
  return change(last, Squeeze);
}

Rules LoopRules() {
  return {GapRule("guard-growing-state", GuardGrowingState),
          GapRule("tell-branches-apart", TellBranchesApart)};
}

}  // namespace liteconv
