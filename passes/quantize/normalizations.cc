#include "passes/quantize/normalizations.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"

namespace liteconv {
namespace {

using Nodes = absl::flat_hash_set<const Node*>;

bool KeepsElementsApart(const Node& node) {
  return node.op().Has(kElementwise) || node.Is(ops::kReshape) || node.Is(ops::kTranspose);
}

Values Computed(const Node& node) {
  return node.operands().Filter([](Value operand) { return operand.constant() == nullptr; });
}

// The mean or sum that `value` is, but for constants such as an epsilon, and for its shape.
const Node* ReductionBehind(Value value) {
  constexpr int kReach = 6;
  for (int step = 0; step < kReach; ++step) {
    const Node& node = value.node();
    if (node.Is(ops::kMean) || node.Is(ops::kSum)) return &node;
    if (!KeepsElementsApart(node) || Computed(node).size() != 1) break;
    value = Computed(node)[0];
  }
  return nullptr;
}

// Adds the reductions that `root` divides by, and their squares, if it is the root of a variance.
void FindStatistics(const Node& root, Nodes& statistics, Nodes& found) {
  const Node* variance = ReductionBehind(root.operand(0));
  if (variance == nullptr) return;
  const Node* square = &variance->operand(0).node();
  while (square->Is(ops::kReshape)) square = &square->operand(0).node();
  const bool is_product = square->Is(ops::kMul) && square->operand(0) == square->operand(1);
  if (!is_product && !square->Is(ops::kSquaredDifference)) return;
  found.insert({variance, square});
  statistics.insert(variance);
  const Node* difference = is_product ? square->operand(0).DefinedBy(ops::kSub) : square;
  const Node* mean = difference != nullptr ? ReductionBehind(difference->operand(1)) : nullptr;
  if (mean == nullptr) return;
  found.insert(mean);
  statistics.insert(mean);
}

}  // namespace

Nodes NormalizationNodes(const List<Node*>& order) {
  Nodes statistics;
  Nodes found;
  for (const Node* node : order) {
    if (node->Is(ops::kSqrt) || node->Is(ops::kRsqrt)) FindStatistics(*node, statistics, found);
  }
  const auto is_statistic = [&](Value value) { return statistics.contains(&value.node()); };
  for (const Node* node : order) {
    if (!KeepsElementsApart(*node) || !node->operands().Any(is_statistic)) continue;
    found.insert(node);
    if (Computed(*node).All(is_statistic)) statistics.insert(node);
  }
  return found;
}

}  // namespace liteconv
