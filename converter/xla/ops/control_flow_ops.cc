// Loops and branches.
#include "converter/source/import_failures.h"
#include "converter/xla/ops/op_table.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// Builds one of the computations that `op` calls in `graph`. If a leaf of its result fails, the
// import is refused in the end; until then ones stand in for it, so later failures are found too.
Values BuildCallee(const Operation& op, int64_t index, Graph& graph,
                   const List<Values>& arguments) {
  const Computation& callee = op.callee(index);
  const Values results = op.Inline(graph, callee, arguments.Map([&](const Values& argument) {
    return argument.Map([&](Value leaf) { return graph.Capture(leaf); });
  }));
  const List<ArrayType>& declared = callee[callee.root].shape.leaves;
  return Range(results.size()).Map([&](int64_t i) {
    if (results[i]) return results[i];
    if (declared[i].has_free_size()) throw AlreadyRecorded();
    return Filled(graph, ToType(declared[i]), 1);
  });
}

// Deals out `leaves` as the operands of `op` hold theirs.
List<Values> LikeOperands(const Operation& op, const Values& leaves) {
  int64_t end = 0;
  return op.operands().Map([&](const Values& operand) {
    end += operand.size();
    return leaves.Sub(end - operand.size(), end);
  });
}

// The operands that have no result are values from outside, which the loop only reads.
Values Loop(Operation& op) {
  Require(op.callee_count() == 2, "it must call a body and a condition");
  const int64_t carried = op.shape().leaves.size();
  const auto condition = [&](Graph& graph, const Values& state) {
    const Values results = BuildCallee(op, 1, graph, LikeOperands(op, state));
    Require(results.size() == 1, "its condition yields a tuple");
    return results[0];
  };
  const auto body = [&](Graph& graph, const Values& state) {
    return BuildCallee(op, 0, graph, LikeOperands(op, state)) + state.Sub(carried);
  };
  return While(op.leaves(), condition, body, &op.shape()).Sub(0, carried);
}

Values Choose(const Operation& op,
              const std::function<List<Values>(int64_t branch)>& arguments_of) {
  const int64_t count = op.callee_count();
  const List<BranchBuilder> branches = Range(count).Map([&](int64_t i) -> BranchBuilder {
    return [&, i](Graph& graph) { return BuildCallee(op, i, graph, arguments_of(i)); };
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

Values Conditional(Operation& op) {
  Require(op.operands().size() == 1 + op.callee_count(), "it needs one operand per branch");
  return Choose(op, [&](int64_t branch) { return List<Values>{op.operands()[1 + branch]}; });
}

Values CaseWithSharedOperands(Operation& op) {
  return Choose(op, [&](int64_t /*branch*/) { return op.operands().Sub(1); });
}

}  // namespace

List<OpRow> ControlFlowOps() {
  return {
      {"while", kVariadic, Loop},
      {"conditional", kVariadic, Conditional},
      OnlyInStableHlo({"case", kVariadic, CaseWithSharedOperands}),
  };
}

}  // namespace liteconv::xla
