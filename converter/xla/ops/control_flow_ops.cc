// Loops and branches.
#include "converter/xla/ops/op_table.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// Builds one of the computations that `op` calls in `graph`. If a leaf of its result fails, the
// import is refused in the end; until then ones stand in for it, so later failures are found too.
Values BuildCallee(const Operation& op, int64_t index, Graph& graph, const Values& argument) {
  const Computation& callee = op.callee(index);
  const Values captured = argument.Map([&](Value leaf) { return graph.Capture(leaf); });
  const Values results = op.Inline(graph, callee, {captured});
  const List<ArrayType>& declared = callee[callee.root].shape.leaves;
  return Range(results.size()).Map([&](int64_t i) {
    return results[i] ? results[i] : Filled(graph, ToType(declared[i]), 1);
  });
}

Values Loop(Operation& op) {
  Require(op.callee_count() == 2, "it must call a body and a condition");
  const auto condition = [&](Graph& graph, const Values& state) {
    const Values results = BuildCallee(op, 1, graph, state);
    Require(results.size() == 1, "its condition yields a tuple");
    return results[0];
  };
  const auto body = [&](Graph& graph, const Values& state) {
    return BuildCallee(op, 0, graph, state);
  };
  return While(op.leaves(), condition, body, &op.shape());
}

Values Conditional(Operation& op) {
  const int64_t count = op.callee_count();
  Require(op.operands().size() == 1 + count, "it needs one operand per branch");
  const List<BranchBuilder> branches = Range(count).Map([&](int64_t i) -> BranchBuilder {
    return [&op, i](Graph& graph) { return BuildCallee(op, i, graph, op.operands()[1 + i]); };
  });
  const Value selector = op[0];
  if (selector.dtype() != DType::kBool) {
    // Of two branches, every index but 0 takes the second.
    if (count != 2) return Case(selector, branches);
    return If(Cast(selector, DType::kBool), branches[1], branches[0]);
  }
  Require(count == 2, "a bool chooses between two branches");
  return If(selector, branches[0], branches[1]);
}

}  // namespace

List<OpRow> ControlFlowOps() {
  return {
      {"while", 1, Loop},
      {"conditional", kVariadic, Conditional},
  };
}

}  // namespace liteconv::xla
