#include "ir/verifier.h"

#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

Dims InputSymbols(const Graph& graph) {
  Dims symbols;
  for (const Node* input : graph.inputs()) {
    for (const Dim dim : input->shape()) {
      if (dim.is_static()) continue;
      Require(dim.operation().kind == Dim::Kind::kSymbol, "an input's size is the expression ", dim,
              ", but must be a number or a name");
      symbols.push_back(dim);
    }
  }
  return symbols;
}

void VerifyNode(const Node& node, const Dims& symbols) {
  const Values results = node.results();
  for (const Value result : results) {
    for (const auto [user, operand] : result.uses()) {
      Require(!user->is_erased() && user->operand(operand) == result, "its use list is stale");
    }
  }
  if (node.Is(ops::kInput) || node.Is(ops::kOutput)) return;
  const List<Type> types =
      node.op().Infer(node.operands().Map([](Value value) { return value.type(); }), node.attrs());
  for (int64_t i = 0; i < types.size(); ++i) {
    Require(AreCompatible(types[i], results[i].type()), "it has type ", results[i].type(),
            ", but computes ", types[i]);
  }
  if (node.attrs().is_static()) return;
  node.attrs().Substitute([&](Dim symbol) {
    Require(symbols.Contains(symbol), "no input has the size ", symbol);
    return symbol;
  });
}

}  // namespace

void Verify(const Graph& graph) {
  Require(!graph.outputs().empty(), "the graph has no outputs");
  const Dims symbols = InputSymbols(graph);
  for (const Node* node : graph.InOrder()) {
    Require(!node->is_erased(), "an erased node is in use");
    InContext([&] { return Describe(*node); }, [&] { VerifyNode(*node, symbols); });
  }
}

}  // namespace liteconv
