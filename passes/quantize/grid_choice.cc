#include "passes/quantize/grid_choice.h"

#include <algorithm>

#include "ir/ops/elementwise.h"
#include "ir/ops/lstm.h"
#include "ir/ops/movement.h"
#include "passes/quantize/integer_kernels.h"
#include "passes/quantize/ranges.h"

namespace liteconv {
namespace {

using enum IntegerKernel;

// Groups the values that must share a grid, by union-find. One value of a group stands for it.
class GridChooser {
 public:
  GridChooser(const IntegerNodes& kernels, const Statistics& statistics, DType dtype, bool clips)
      : kernels_(kernels), statistics_(statistics), dtype_(dtype), clips_(clips) {}

  absl::flat_hash_map<ValueId, Grid> Choose(const List<Node*>& order,
                                            const List<Feedback>& feedback) {
    Values measured;
    for (const Node* node : order) {
      JoinGroups(*node);
      for (const Value result : node->results()) {
        if (statistics_.HasUsableRange(result)) measured.push_back(result);
      }
    }
    for (const Feedback& state : feedback) JoinEnds(state);
    for (const Value value : measured) WidenGroup(value);
    absl::flat_hash_map<ValueId, Grid> grids;
    for (const Value value : measured) {
      if (!OnlyFeedsClamp(value)) grids[IdOf(value)] = GridFor(value);
    }
    return grids;
  }

 private:
  IntegerKernel KernelOf(const Node& node) const {
    const auto found = kernels_.find(&node);
    return found == kernels_.end() ? kNone : found->second;
  }

  Value GroupOf(Value value) {
    Value root = value;
    for (auto parent = parents_.find(root); parent != parents_.end(); parent = parents_.find(root))
      root = parent->second;
    if (root != value) parents_[value] = root;
    return root;
  }

  // Puts a node's result and operands in one group, if its kernel cannot rescale.
  void JoinGroups(const Node& node) {
    if (KernelOf(node) != kMoves && KernelOf(node) != kAverages) return;
    const bool joins_parts =
        node.operands().size() > 1 && !node.Is(ops::kPad) && !node.op().Has(kIndexed);
    for (const Value operand : node.operands().Pick(ActivationOperands(node))) {
      if (operand.constant() != nullptr) continue;
      const bool is_fixed = KernelOf(operand.node()) == kFixed;
      // A fixed grid cannot widen to hold the other parts of a concatenation, so it stays apart.
      if (joins_parts && (is_fixed || fixed_.contains(GroupOf(operand)))) continue;
      if (is_fixed) fixed_[operand] = FixedGrid(operand.node(), dtype_);
      const Value from = GroupOf(node.result());
      const Value to = GroupOf(operand);
      if (from != to) parents_[from] = to;
    }
  }

  // The state then loses nothing on its way back in, and integers can be handed on as they are.
  void JoinEnds(const Feedback& state) {
    if (KernelOf(state.output.node()) == kFixed) {
      fixed_[GroupOf(state.output)] = FixedGrid(state.output.node(), dtype_);
    }
    const Value from = GroupOf(state.input);
    const Value to = GroupOf(state.output);
    if (from != to) parents_[from] = to;
  }

  void WidenGroup(Value value) {
    const ValueStatistics& seen = *statistics_.Of(value);
    const ValueRange own =
        dtype_ == DType::kI8 ? RangeFor8Bits(value, seen, clips_) : ValueRange{seen.low, seen.high};
    ValueRange& range = ranges_[GroupOf(value)];
    range = {std::min(range.low, own.low), std::max(range.high, own.high)};
  }

  // Whether the value's kernel can round straight to the grid of a clamp, its only user.
  bool OnlyFeedsClamp(Value value) const {
    return value.HasOneUse() && value.uses()[0].user->Is(ops::kClamp) &&
           KernelOf(*value.uses()[0].user) != kNone && KernelOf(value.node()) == kRescales &&
           // It reads its own result in the next step.
           !value.node().Is(ops::kLstm);
  }

  Grid GridFor(Value value) {
    if (KernelOf(value.node()) == kFixed) return FixedGrid(value.node(), dtype_);
    const Value group = GroupOf(value);
    if (const auto fixed = fixed_.find(group); fixed != fixed_.end()) return fixed->second;
    // Real inputs will exceed the samples' range. With 16 bits, one can be spared to allow for
    // that.
    const double headroom = dtype_ == DType::kI16 ? 2 : 1;
    const ValueRange& range = ranges_.at(group);
    return Grid::Spanning(range.low * headroom, range.high * headroom, dtype_);
  }

  const IntegerNodes& kernels_;
  const Statistics& statistics_;
  DType dtype_;
  bool clips_;
  absl::flat_hash_map<Value, Value> parents_;
  // By group: the range that its values span, and the grid that a kernel such as softmax dictates.
  absl::flat_hash_map<Value, ValueRange> ranges_;
  absl::flat_hash_map<Value, Grid> fixed_;
};

}  // namespace

absl::flat_hash_map<ValueId, Grid> ChooseGrids(const List<Node*>& order,
                                               const IntegerNodes& kernels,
                                               const List<Feedback>& feedback,
                                               const Statistics& statistics, DType dtype,
                                               bool clips) {
  return GridChooser(kernels, statistics, dtype, clips).Choose(order, feedback);
}

}  // namespace liteconv
