#include "passes/quantize/masks.h"

#include <ranges>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv {
namespace {

// A mask's fill tells of a wide range, even where no sample has anything masked.
absl::flat_hash_set<const Node*> NodesAfterFills(const List<Node*>& order) {
  constexpr double kMildestFill = -1e4;
  absl::flat_hash_set<const Node*> found;
  for (const Node* node : order) {
    const bool passes_fill_on = node->op().Has(kMovesData) || node->Is(ops::kAdd) ||
                                node->Is(ops::kMul) || node->Is(ops::kSelect);
    const auto holds_fill = [&](Value operand) {
      return found.contains(&operand.node()) || SplatOf(operand).value_or(0) <= kMildestFill;
    };
    // Padding below all values is for a maximum, where the lowest level serves as well.
    if (passes_fill_on && !node->Is(ops::kPad) && node->operands().Any(holds_fill)) {
      found.insert(node);
    }
  }
  return found;
}

}  // namespace

absl::flat_hash_set<const Node*> MaskNodes(const List<Node*>& order, const Statistics& statistics) {
  absl::flat_hash_set<const Node*> found = NodesAfterFills(order);
  for (const Node* node : std::views::reverse(order)) {
    if (!node->op().Has(kElementwise) && !node->op().Has(kMovesData)) continue;
    const Value result = node->result();
    const bool is_too_wide = statistics.Of(result) != nullptr && !statistics.HasUsableRange(result);
    if (is_too_wide || result.uses().All([&](Use use) { return found.contains(use.user); })) {
      found.insert(node);
    }
  }
  return found;
}

}  // namespace liteconv
