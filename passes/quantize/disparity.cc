#include "passes/quantize/disparity.h"

#include <algorithm>
#include <ranges>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"
#include "passes/kernels/integer_forms.h"

namespace liteconv {
namespace {

// A channel this many times narrower than another loses half of its bits.
constexpr float kLeastGap = 16;

std::optional<RangeDisparity> DisparityOf(const Node& node, const Statistics& statistics) {
  // A part with a range this many times narrower loses three of its bits.
  constexpr double kLeastRatio = 8;
  if (!node.Is(ops::kConcat) || !statistics.HasUsableRange(node.result())) return std::nullopt;
  const double whole = statistics.Of(node.result())->width();
  for (const Value part : node.operands()) {
    const double width = statistics.HasUsableRange(part) ? statistics.Of(part)->width() : 0;
    if (width > 0 && width * kLeastRatio <= whole) {
      return RangeDisparity{node.name(), part.node().name(), whole / width};
    }
  }
  return std::nullopt;
}

// None if a channel has so few elements that it may be small by chance.
List<float> PeaksOf(Value value, const Statistics& statistics) {
  constexpr int64_t kFewestPerChannel = 8;
  const ValueStatistics* seen = statistics.Of(value);
  return seen != nullptr && seen->elements >= kFewestPerChannel * seen->channel_peaks.size()
             ? seen->channel_peaks
             : List<float>();
}

bool AreFarApart(const List<float>& peaks) {
  const List<float> live = peaks.Filter([](float peak) { return peak > 0; });
  return !live.empty() && std::ranges::min(live) * kLeastGap <= std::ranges::max(live);
}

bool IsCheap(const Node& node) { return node.op().Has(kElementwise) || node.op().Has(kMovesData); }

// The nodes from a disparate input on, as long as their operand is disparate.
void AddAfterInputs(const List<Node*>& order, const Statistics& statistics,
                    absl::flat_hash_set<const Node*>& found) {
  for (const Node* node : order) {
    const auto is_disparate = [&](Value operand) {
      return (operand.DefinedBy(ops::kInput) || found.contains(&operand.node())) &&
             AreFarApart(PeaksOf(operand, statistics));
    };
    if (IsCheap(*node) && node->operands().Any(is_disparate)) found.insert(node);
  }
}

// The cheap nodes after the last layers that lead to a disparate value or follow from one, and a
// last layer whose own channels are disparate.
void AddBeforeOutputs(const List<Node*>& order, const Statistics& statistics,
                      absl::flat_hash_set<const Node*>& found) {
  absl::flat_hash_set<const Node*> last;
  absl::flat_hash_set<const Node*> leading;
  for (const Node* node : std::views::reverse(order)) {
    if (node->Is(ops::kOutput) || node->Is(ops::kInput)) continue;
    const List<Use>& uses = node->result().uses();
    const auto is_after_layers = [&](Use use) {
      return use.user->Is(ops::kOutput) || (last.contains(use.user) && !IsLayer(*use.user));
    };
    if (!uses.All(is_after_layers)) continue;
    last.insert(node);
    const bool is_output = uses.Any([](Use use) { return use.user->Is(ops::kOutput); });
    const bool is_bounded = node->Is(ops::kLogistic) || node->Is(ops::kClamp);
    const bool has_parts = DisparityOf(*node, statistics) ||
                           (is_output && (IsLayer(*node) || (IsCheap(*node) && !is_bounded)) &&
                            !NarrowChannels(PeaksOf(node->result(), statistics)).empty());
    const bool leads = uses.Any([&](Use use) { return leading.contains(use.user); });
    if (has_parts || (leads && IsCheap(*node))) leading.insert(node);
  }
  for (const Node* node : order) {
    const bool follows =
        last.contains(node) && !IsLayer(*node) &&
        node->operands().Any([&](Value operand) { return leading.contains(&operand.node()); });
    if (follows) leading.insert(node);
  }
  found.merge(leading);
}

}  // namespace

Ints NarrowChannels(const List<float>& peaks) {
  List<float> sorted = peaks;
  std::ranges::sort(sorted, std::greater());
  const auto above = std::ranges::adjacent_find(
      sorted, [](float wide, float narrow) { return narrow > 0 && narrow * kLeastGap <= wide; });
  if (above == sorted.end()) return {};
  // A few channels of an embedding die in training, and what is left in them means nothing.
  constexpr int64_t kChannelsPerDead = 32;
  constexpr float kDeadShare = 1e-7;
  if ((sorted.end() - above - 1) * kChannelsPerDead < peaks.size() ||
      above[1] < kDeadShare * sorted[0]) {
    return {};
  }
  return Range(peaks.size()).Filter([&](int64_t c) { return peaks[c] < *above; });
}

absl::flat_hash_set<const Node*> NodesWithDisparateParts(const List<Node*>& order,
                                                         const Statistics& statistics) {
  absl::flat_hash_set<const Node*> found;
  AddAfterInputs(order, statistics, found);
  AddBeforeOutputs(order, statistics, found);
  return found;
}

List<RangeDisparity> FindRangeDisparities(const Graph& graph, const Statistics& statistics,
                                          const PrecisionPlan& plan) {
  List<RangeDisparity> found;
  for (const Node* node : graph.InOrder()) {
    if (!HasIntegerActivations(plan.main.PrecisionOf(*node))) continue;
    if (const auto disparity = DisparityOf(*node, statistics)) found.push_back(*disparity);
  }
  return found;
}

}  // namespace liteconv
