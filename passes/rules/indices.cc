// Indices of which something is known: position ids, the grids through which exporters read a mask,
// and remainders, which need no guard.
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"
#include "passes/bounds.h"
#include "passes/match.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

bool IsWideningCast(const Node& node) {
  return node.Is(ops::kCast) && Holds(node.type().dtype, node.operand(0).dtype());
}

// Whether all elements come from counting, or from constants that are not negative.
bool IsPosition(Value value) {
  constexpr int64_t kMostVisited = 16;
  Values pending = {value};
  for (int64_t i = 0; i < pending.size(); ++i) {
    const Node& node = pending[i].node();
    if (i == kMostVisited || !Holds(node.type().dtype, DType::kI32)) return false;
    if (node.Is(ops::kConstant)) {
      if (!AllElements(pending[i], [](double x) { return x >= 0; })) return false;
    } else if (IsWideningCast(node) || node.op().Has(kMovesData)) {
      pending = pending + node.operands();
    } else if (!node.Is(ops::kIota)) {
      return false;
    }
  }
  return true;
}

// position < 0 -> false;  0 <= position -> true
Rewrite DecideSign(const Node& test) {
  const int64_t zero = test.Is(ops::kLess) ? 1 : 0;
  if (SplatOf(test.operand(zero)) != 0 || !IsPosition(test.operand(1 - zero))) {
    return Decline("it does not compare a position with zero");
  }
  return Filled(test.graph(), test.type(), zero == 0 ? 1 : 0);
}

// Bounds are doubles, which do not hold every i64.
bool HasExactBounds(Value value) {
  return IsInteger(value.dtype()) && ByteWidth(value.dtype()) <= 4;
}

// x % 50 < 0 -> false
Rewrite DecideByRange(const Node& test) {
  if (!HasExactBounds(test.operand(0))) return Decline("it does not compare small integers");
  const Bounds a = BoundsEvenForNan(test.operand(0));
  const Bounds b = BoundsEvenForNan(test.operand(1));
  const double least_gap = test.Is(ops::kLess) ? 1 : 0;
  const bool always = b.low - a.high >= least_gap;
  if (!always && b.high - a.low >= least_gap) return Decline("the ranges overlap");
  return Filled(test.graph(), test.type(), always ? 1 : 0);
}

// min(x % 50, 49) -> x % 50, and likewise max with 0
Rewrite DropIdleClamp(const Node& clamp) {
  const Value x = clamp.operand(0);
  if (!HasExactBounds(x) || x.type() != clamp.type())
    return Decline("it does not clamp small integers");
  const Bounds range = BoundsEvenForNan(x);
  const Bounds limit = BoundsEvenForNan(clamp.operand(1));
  const bool is_idle = clamp.Is(ops::kMax) ? range.low >= limit.high : range.high <= limit.low;
  if (!is_idle) return Decline("the values may lie outside it");
  return x;
}

// Whether the elements are 0, 1, 2, ... in order.
bool Counts(Value value) {
  while (value.DefinedBy(ops::kReshape) != nullptr || IsWideningCast(value.node())) {
    value = value.node().operand(0);
  }
  return value.DefinedBy(ops::kIota) != nullptr;
}

// gather(x, iota) -> slice(x)
Rewrite GatherPrefix(const Node& gather) {
  const Value indices = gather.operand(1);
  if (!Counts(indices) || gather[kBatchDims] != 0) return Decline("the indices do not count");
  return Reshape(SliceAxis(gather.operand(0), gather[kAxis], 0, Product(indices.shape())),
                 gather.shape());
}

bool ListsEveryPosition(const Tensor& indices, const Ints& sizes) {
  const Ints flat = indices.values<int64_t>();
  Ints position(sizes.size(), 0);
  for (int64_t i = 0; i < flat.size(); i += sizes.size()) {
    if (flat.Sub(i, i + sizes.size()) != position) return false;
    NextIndex(position, sizes);
  }
  return true;
}

// Each part of the concatenation has to count along a later axis than the one before.
bool JoinsCounters(const Node& concat, const Dims& sizes) {
  if (concat[kAxis] != concat.type().rank() - 1 || concat.operands().size() != sizes.size()) {
    return false;
  }
  int64_t last = -1;
  for (int64_t i = 0; i < sizes.size(); ++i) {
    Value part = concat.operand(i);
    if (part.DefinedBy(ops::kBroadcast) != nullptr) part = part.node().operand(0);
    if (sizes[i] == 1 && SplatOf(part) == 0) continue;
    const int64_t axis = part.shape().IndexOf(sizes[i]);
    if (axis <= last || Product(part.shape()) != sizes[i] || !Counts(part)) return false;
    last = axis;
  }
  return true;
}

// gather_nd(x, every position in order) -> reshape(x)
Rewrite GatherEverything(const Node& gather) {
  const Value x = gather.operand(0);
  const Value indices = gather.operand(1);
  const Dims addressed = x.shape().Sub(0, indices.dim(-1).size());
  if (Product(gather.shape()) != Product(x.shape())) return Decline("it takes more or less");
  const Node* concat = indices.DefinedBy(ops::kConcat);
  const bool is_in_order = concat != nullptr
                               ? JoinsCounters(*concat, addressed)
                               : indices.constant() != nullptr && IsStatic(addressed) &&
                                     ListsEveryPosition(*indices.constant(), Sizes(addressed));
  if (!is_in_order) return Decline("the indices are not every position in order");
  return Reshape(x, gather.shape());
}

// gather(broadcast(c)) -> broadcast(c): a mask of ones that is resized
Rewrite GatherFromSplat(const Node& gather) {
  const Node* broadcast = gather.operand(0).DefinedBy(ops::kBroadcast);
  if (broadcast == nullptr || Product(broadcast->operand(0).shape()) != 1) {
    return Decline("the data is not one repeated element");
  }
  return Broadcast(Reshape(broadcast->operand(0), {}), gather.shape());
}

}  // namespace

Rules IndexRules() {
  return {
      {"decide-sign", {&ops::kLess, &ops::kLessEqual}, DecideSign},
      {"decide-by-range", {&ops::kLess, &ops::kLessEqual}, DecideByRange},
      {"drop-idle-clamp", {&ops::kMax, &ops::kMin}, DropIdleClamp},
      {"gather-from-splat", {&ops::kGather, &ops::kGatherNd}, GatherFromSplat},
      {"gather-prefix", {&ops::kGather}, GatherPrefix},
      {"gather-everything", {&ops::kGatherNd}, GatherEverything},
  };
}

}  // namespace liteconv
