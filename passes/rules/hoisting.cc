// Moves out of a loop what is the same in every iteration, and the product of each row of a
// sequence with a fixed matrix, which outside is one large product.
#include "absl/container/flat_hash_map.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/inline.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "passes/rules/control_flow.h"
#include "passes/rules/loops.h"

namespace liteconv {
namespace {

// A loop may not run at all, so what is hoisted must not be able to fail.
bool IsHarmless(const Node& node) {
  if (!SizesRead(node).All([](Dim symbol) { return symbol.lowest() > 0; })) return false;
  if (node.Is(ops::kDotGeneral)) return true;
  if (node.op().Has(kElementwise)) {
    const bool divides = node.Is(ops::kDiv) || node.Is(ops::kFloorDiv) || node.Is(ops::kFloorMod) ||
                         node.Is(ops::kPow);
    return IsFloat(node.type().dtype) || !divides;
  }
  return node.op().Has(kMovesData) && !node.op().Has(kIndexed);
}

bool IsKnown(Value value) {
  return IsWeight(value) ||
         (value.DefinedBy(ops::kDims) &&
          SizesRead(value.node()).All([](Dim symbol) { return symbol.lowest() > 0; }));
}

// Works out, without changing the body, what stands outside for its values.
class Hoister {
 public:
  explicit Hoister(const Node& loop) : loop_(loop) {
    for (int64_t i = StateCount(loop); i < loop.operands().size(); ++i) {
      outside_[InBody(loop, i)] = {loop.operand(i)};
    }
    for (const Node* node : loop[kBody]->InOrder()) {
      if (node->operands().empty() || node->results().size() != 1 || IsKnown(node->result()))
        continue;
      loop.graph().set_origin(node->name());
      if (const Outside moved = Move(*node); moved.value) {
        outside_[node->result()] = moved;
        has_moved_ = true;
      }
    }
    loop.graph().set_origin(loop.name());
  }

  Rewrite Rebuild() const {
    if (!has_moved_) return Decline("everything in the body depends on the iteration");
    return Rewrite(RebuildLoop(loop_, [&](Graph& body, Value value, const CopyOf& copy_of) {
      const auto found = outside_.find(value);
      if (found == outside_.end()) return Value();
      const auto [outer, index] = found->second;
      return index ? RowAt(body.Capture(outer), copy_of(index)) : body.Capture(outer);
    }));
  }

 private:
  // A value outside; with an index in the body, the sequence of which it is that row.
  struct Outside {
    Value value;
    Value index;
  };

  Value Invariant(Value value) const {
    if (IsKnown(value)) return Recreate(loop_.graph(), value);
    const auto found = outside_.find(value);
    return found == outside_.end() || found->second.index ? Value() : found->second.value;
  }

  Outside Rows(Value value) const {
    if (const Value sequence = SequenceOf(loop_, value)) return {sequence, value.node().operand(1)};
    const auto found = outside_.find(value);
    return found != outside_.end() && found->second.index ? found->second : Outside();
  }

  Outside Move(const Node& node) const {
    if (!IsHarmless(node)) return {};
    const auto [sequence, index] = Rows(node.operand(0));
    if (!sequence) {
      const Values operands =
          node.operands().Map([&](Value operand) { return Invariant(operand); });
      const bool is_movable = !operands.Contains(Value()) && !node.operands().All(IsKnown);
      return {is_movable ? liteconv::Rebuild(node, operands) : Value()};
    }
    const Value other = node.operands().size() == 2 ? Invariant(node.operand(1)) : Value();
    if (!other) return {};
    if (node.Is(ops::kDotGeneral) && node[kLhsBatch].empty()) {
      const Ints axes = node[kLhsContract].Map([](int64_t axis) { return axis + 1; });
      return {DotGeneral(sequence, {{}, axes}, other, {{}, node[kRhsContract]}), index};
    }
    // The product's bias.
    const bool is_bias = node.Is(ops::kAdd) && outside_.contains(node.operand(0)) &&
                         node.operand(0).HasOneUse() &&
                         BroadcastsInto(other.shape(), node.operand(0).shape());
    return is_bias ? Outside{sequence + other, index} : Outside();
  }

  const Node& loop_;
  absl::flat_hash_map<Value, Outside> outside_;
  bool has_moved_ = false;
};

}  // namespace

Rules HoistingRules() {
  return {{"hoist-from-loop", {&ops::kWhile}, [](const Node& loop) {
             return Hoister(loop).Rebuild();
           }}};
}

}  // namespace liteconv
