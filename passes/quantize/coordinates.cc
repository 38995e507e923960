#include "passes/quantize/coordinates.h"

#include "ir/ops/search.h"

namespace liteconv {

absl::flat_hash_set<const Node*> CoordinateNodes(const List<Node*>& order) {
  absl::flat_hash_set<const Node*> found;
  const auto keeps_elements_apart = [](const Node& node) {
    return node.op().Has(kElementwise) || node.op().Has(kMovesData);
  };
  for (int64_t i = order.size() - 1; i >= 0; --i) {
    const Node& node = *order[i];
    const bool needs_all = found.contains(&node) || node.Is(ops::kNonMaxSuppression);
    for (int64_t operand = 0; operand < node.operands().size(); ++operand) {
      const Node& source = node.operand(operand).node();
      if ((needs_all || !node.op().IsData(operand)) && keeps_elements_apart(source)) {
        found.insert(&source);
      }
    }
  }
  for (const Node* node : order) {
    const Values computed =
        node->operands().Filter([](Value operand) { return operand.constant() == nullptr; });
    // A gather of constants, such as an embedding, yields data whatever its indices are.
    if (keeps_elements_apart(*node) && !node->op().Has(kIndexed) && !computed.empty() &&
        computed.All([&](Value operand) { return found.contains(&operand.node()); })) {
      found.insert(node);
    }
  }
  return found;
}

}  // namespace liteconv
