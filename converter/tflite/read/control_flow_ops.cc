// Branches, loops and calls. Their kernels hand tensors on as they are stored, quantized or not.
#include "converter/tflite/read/operation.h"
#include "ir/ops/control_flow.h"

namespace liteconv::tflite {
namespace {

Values Branch(const Operation& op) {
  const auto options = op.Options<fb::IfOptions>();
  const auto branch = [&](int64_t index) {
    return [&op, index](Graph& graph) {
      return op.subgraphs()(graph, index, op.StoredOperands().Sub(1));
    };
  };
  return If(op.Stored(0), branch(options.then_subgraph_index), branch(options.else_subgraph_index));
}

Values Loop(const Operation& op) {
  const auto options = op.Options<fb::WhileOptions>();
  const auto condition = [&](Graph& graph, const Values& state) {
    const Values results = op.subgraphs()(graph, options.cond_subgraph_index, state);
    Require(results.size() == 1, "its condition has ", results.size(), " outputs");
    return results[0];
  };
  const auto body = [&](Graph& graph, const Values& state) {
    return op.subgraphs()(graph, options.body_subgraph_index, state);
  };
  return While(op.StoredOperands(), condition, body, &op.DeclaredResult());
}

Values Cases(const Operation& op) {
  const Ints branches =
      Numbers(op.RequiredOptions<fb::StablehloCaseOptions>().branch_subgraph_indices());
  return Case(op.Stored(0), branches.Map([&](int64_t index) -> BranchBuilder {
    return [&op, index](Graph& graph) {
      return op.subgraphs()(graph, index, op.StoredOperands().Sub(1));
    };
  }));
}

Values Composite(const Operation& op) {
  const auto& options = op.RequiredOptions<fb::StableHLOCompositeOptions>();
  return op.subgraphs()(op.graph(), options.decomposition_subgraph_index(), op.StoredOperands());
}

}  // namespace

List<OpRow> ControlFlowRows() {
  return {
      {Builtin::IF, Branch},
      {Builtin::WHILE, Loop},
      {Builtin::STABLEHLO_CASE, Cases},
      {Builtin::STABLEHLO_COMPOSITE, Composite, "replaced by its decomposition"},
  };
}

}  // namespace liteconv::tflite
