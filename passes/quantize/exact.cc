#include "passes/quantize/exact.h"

#include <ranges>

#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/ops/search.h"
#include "ir/state.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"

namespace liteconv {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

// Such a product is each position times each frequency.
bool IsOuterProduct(const Node& node) {
  if (node.Is(ops::kBatchMatMul)) return node.operand(0).dim(node[kAdjointLhs] ? -2 : -1) == 1;
  return node.Is(ops::kFullyConnected) && node.operand(1).dim(1) == 1;
}

bool SumsNothing(const Node& node) {
  return node.op().Has(kElementwise) || node.op().Has(kMovesData) || IsOuterProduct(node);
}

bool NeedsExactOperands(const Node& node) {
  const List<const Op*> sensitive = {
      &ops::kNonMaxSuppression, &ops::kFloor,    &ops::kCeil, &ops::kRound,
      &ops::kFloorDiv,          &ops::kFloorMod, &ops::kSin,  &ops::kCos};
  return sensitive.Contains(&node.op()) || (node.Is(ops::kCast) && IsInteger(node.type().dtype));
}

// Whether the node brings in measured or learnt values, which bear rounding.
bool IsSourceOfData(const Node& node) {
  const DType dtype = node.type().dtype;
  if (node.Is(ops::kInput)) return IsFloat(dtype) || (IsInteger(dtype) && ByteWidth(dtype) <= 2);
  if (node.Is(ops::kGather)) return IsFloat(dtype) && IsWeight(node.operand(0));
  const bool is_product = IsLayer(node) || node.Is(ops::kBatchMatMul);
  return !node.attrs().subgraphs().empty() ||
         (is_product && !IsOuterProduct(node) && node.operands().Any(IsWeight));
}

NodeSet NodesWithoutData(const List<Node*>& order) {
  NodeSet with_data;
  NodeSet without;
  for (const Node* node : order) {
    if (node->Is(ops::kOutput) || IsWeight(node->result())) continue;
    const bool has_data = IsSourceOfData(*node) || node->operands().Any([&](Value operand) {
      return with_data.contains(&operand.node());
    });
    (has_data ? with_data : without).insert(node);
  }
  return without;
}

bool KeepsFromZero(const Node& node) {
  if (node.Is(ops::kClamp)) return node[kLower] > 0;
  return (node.Is(ops::kAdd) || node.Is(ops::kMax)) && node.operands().Any([](Value operand) {
    return AllElements(operand, [](double x) { return x > 0 && x <= 0.01; });
  });
}

}  // namespace

NodeSet AccumulatingNodes(const Graph& graph, const IntegerPorts& ports) {
  NodeSet found;
  for (const Node* output : graph.outputs()) {
    if (!IsState(*output) || ports.TypeOf(*output)) continue;
    NodeSet before;
    List<const Node*> pending;
    for (List<const Node*> walk = {&output->operand(0).node()}; !walk.empty();) {
      const Node* node = walk.back();
      walk.pop_back();
      if (node->Is(ops::kInput) && node->name() == output->name()) pending = {node};
      if (!SumsNothing(*node) || !before.insert(node).second) continue;
      for (const Value operand : node->operands()) walk.push_back(&operand.node());
    }
    for (int64_t i = 0; i < pending.size(); ++i) {
      for (const Use use : pending[i]->result().uses()) {
        if (before.erase(use.user) > 0) pending.push_back(use.user);
      }
    }
    // A cache only moves its values, and rounding them again changes nothing.
    if (pending.Any([](const Node* node) { return node->op().Has(kElementwise); })) {
      found.insert(pending.begin(), pending.end());
    }
  }
  return found;
}

NodeSet CoordinateNodes(const List<Node*>& order) {
  NodeSet found;
  for (const Node* node : std::views::reverse(order)) {
    const bool needs_all = found.contains(node) || NeedsExactOperands(*node);
    for (int64_t operand = 0; operand < node->operands().size(); ++operand) {
      const Node& source = node->operand(operand).node();
      if ((needs_all || !node->op().IsData(operand)) && SumsNothing(source)) found.insert(&source);
    }
  }
  found.merge(NodesWithoutData(order));
  for (const Node* node : order) {
    const Values computed =
        node->operands().Filter([](Value operand) { return operand.constant() == nullptr; });
    // A gather of constants, such as an embedding, yields data whatever its indices are.
    if (SumsNothing(*node) && !node->op().Has(kIndexed) && !computed.empty() &&
        computed.All([&](Value operand) { return found.contains(&operand.node()); })) {
      found.insert(node);
    }
  }
  return found;
}

NodeSet EpsilonNodes(const List<Node*>& order) {
  const List<const Op*> singular = {&ops::kLog, &ops::kSqrt, &ops::kRsqrt, &ops::kDiv, &ops::kPow};
  NodeSet found;
  for (const Node* node : order) {
    if (!singular.Contains(&node->op())) continue;
    List<const Node*> chain = {node, &node->operand(node->Is(ops::kDiv) ? 1 : 0).node()};
    while (chain.back()->op().Has(kMovesData)) chain.push_back(&chain.back()->operand(0).node());
    if (KeepsFromZero(*chain.back())) found.insert(chain.begin(), chain.end());
  }
  return found;
}

}  // namespace liteconv
