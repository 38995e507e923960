// A value of a wide type can be held in int32 if its bounds fit. It can also if nothing reads more
// than its low 32 bits, which sums, products and copies get right however they overflow. A value of
// a narrow type always can, as long as it is wrapped around wherever its own type would.
#include "passes/devices/int32.h"

#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/ops/bits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"
#include "passes/bounds.h"
#include "passes/legalize/element_types.h"

namespace liteconv {
namespace {

using enum DType;

// Whether the low bits of the result follow from the low bits of this operand alone.
bool KeepsLowBits(const Node& node, int64_t operand) {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  if (node.Is(kCast)) return IsInteger(node.type().dtype);
  const List<const Op*> ring = {&kAdd, &kSub, &kMul, &kNeg, &kSum, &kCumsum, &kProd, &kSelect};
  return CarriesElements(node, operand) && (node.op().Has(kMovesData) || ring.Contains(&node.op()));
}

// These ops are defined on the types that they have.
bool NeedsItsTypes(const Node& node) {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  const List<const Op*> fixed = {&kInput, &kOutput, &kConstant, &kDims, &kSize, &kBitcast};
  return fixed.Contains(&node.op()) || IsQuantization(node) || node.op().Has(kSizedByValues) ||
         !node.attrs().subgraphs().empty();
}

Value Wrapped(Value x, DType narrow) {
  const double lowest = Lowest(narrow);
  const Value levels = Scalar(x, Highest(narrow) - lowest + 1);
  return lowest == 0 ? FloorMod(x, levels) : FloorMod(x - lowest, levels) + lowest;
}

class Int32Rewriter {
 public:
  Int32Rewriter(Graph& graph, KernelTypes avoided) : graph_(graph), avoided_(avoided) {}

  bool Run() {
    const List<Node*> order = graph_.InOrder();
    if (!order.Any([&](const Node* node) { return HasAvoidedType(*node); })) return false;
    for (const Node* node : order) {
      for (const Value result : node->results()) {
        unwrapped_[result] = UnwrappedBounds(result, [&](Value x) { return BoundsAt(x); });
      }
    }
    for (const Node* node : std::views::reverse(order)) {
      if (CanRewrite(*node)) rewritten_.insert(node);
    }
    for (const Node* node : order) {
      if (rewritten_.contains(node)) Rebuild(*node);
    }
    graph_.EraseUnused();
    return !rewritten_.empty();
  }

 private:
  bool IsAvoided(Value value) const { return Contains(avoided_, value.dtype()); }
  bool HasAvoidedType(const Node& node) const {
    const auto is_avoided = [&](Value value) { return IsAvoided(value); };
    return node.operands().Any(is_avoided) || node.results().Any(is_avoided);
  }

  Bounds BoundsAt(Value value) const { return unwrapped_.at(value).In(value.dtype()); }
  bool Fits(Value value) const { return !IsAvoided(value) || BoundsAt(value).FitIn(kI32); }

  bool OnlyLowBitsAreRead(Value value) const {
    return value.uses().All([&](Use use) {
      return rewritten_.contains(use.user) && KeepsLowBits(*use.user, use.operand);
    });
  }

  bool CanRewrite(const Node& node) const {
    if (!HasAvoidedType(node) || NeedsItsTypes(node)) return false;
    // Nothing would be gained by a detour through int32.
    const bool casts_input =
        node.Is(ops::kCast) && node.operand(0).DefinedBy(ops::kInput) != nullptr;
    if (casts_input && !IsAvoided(node.result())) return false;
    return node.results().All([&](Value x) { return Fits(x) || OnlyLowBitsAreRead(x); }) &&
           Range(node.operands().size()).All([&](int64_t i) {
             return Fits(node.operand(i)) || KeepsLowBits(node, i);
           });
  }

  Value InInt32(Value value) const {
    if (const auto found = stand_ins_.find(value); found != stand_ins_.end()) return found->second;
    return IsAvoided(value) ? Cast(value, kI32) : value;
  }

  // Users that are rewritten too take the stand-in, and so leave the cast after it unused.
  void Rebuild(const Node& node) {
    graph_.set_origin(node.name());
    const Values operands = node.operands().Map([&](Value operand) { return InInt32(operand); });
    const bool names_type = node.op().keys.Contains(&kDType) && Contains(avoided_, node[kDType]);
    const Values results = BuildAll(graph_, node.op(), operands,
                                    names_type ? node.attrs().With({kDType(kI32)}) : node.attrs());
    for (const Value old : node.results()) {
      Value stand_in = results[old.index()];
      const bool wraps =
          IsAvoided(old) && Holds(kI32, old.dtype()) && !unwrapped_.at(old).FitIn(old.dtype());
      if (wraps) stand_in = Wrapped(stand_in, old.dtype());
      const Value restored = Cast(stand_in, old.dtype());
      stand_ins_[restored] = stand_in;
      graph_.ReplaceUses(old, restored);
    }
  }

  Graph& graph_;
  KernelTypes avoided_;
  absl::flat_hash_map<Value, Bounds> unwrapped_;
  absl::flat_hash_set<const Node*> rewritten_;
  absl::flat_hash_map<Value, Value> stand_ins_;
};

}  // namespace

bool ComputeInInt32(Graph& graph, KernelTypes avoided) {
  return Int32Rewriter(graph, avoided).Run();
}

}  // namespace liteconv
