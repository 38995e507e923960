#include "passes/bounds.h"

#include "absl/container/flat_hash_map.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

using BoundsOfValue = std::function<Bounds(Value)>;

// 0 times infinity and the like stand for no element, so they are skipped.
Bounds Spanning(const List<double>& numbers) {
  Bounds bounds{INFINITY, -INFINITY};
  for (const double number : numbers) {
    if (!std::isnan(number)) bounds = {std::min(bounds.low, number), std::max(bounds.high, number)};
  }
  return bounds.low <= bounds.high ? bounds : Bounds{0, 0};
}

Bounds Union(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Bounds Times(Bounds a, Bounds b) {
  return Spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
}

// No tensor of the format has more elements along an axis.
double Longest(Dim size) { return std::min<double>(size.highest(), INT32_MAX); }

Bounds Positions(Dim size) { return {0, std::max(Longest(size) - 1, 0.0)}; }

Bounds OfQuotient(const Node& node, Bounds a, Bounds b) {
  if (b.low > 0 || b.high < 0) {
    const Bounds quotient =
        Spanning({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    return {std::floor(quotient.low), std::ceil(quotient.high)};
  }
  return IsFloat(node.type().dtype) ? Bounds() : Bounds{-a.magnitude(), a.magnitude()};
}

Bounds OfUnary(const Node& node, Bounds x) {
  if (node.Is(ops::kNeg)) return {-x.high, -x.low};
  if (node.Is(ops::kAbs)) return {std::max({x.low, -x.high, 0.0}), x.magnitude()};
  if (node.Is(ops::kSign) || node.Is(ops::kTanh) || node.Is(ops::kLogistic)) return {-1, 1};
  if (node.Is(ops::kClamp)) {
    const auto clamp = [&](double each) {
      return std::min(std::max(each, node[kLower]), node[kUpper]);
    };
    return {clamp(x.low), clamp(x.high)};
  }
  const Bounds rounded = {std::floor(x.low), std::ceil(x.high)};
  if (node.Is(ops::kFloor) || node.Is(ops::kCeil) || node.Is(ops::kRound)) return rounded;
  if (!node.Is(ops::kCast)) return {};
  // A float outside an integer type's range has no defined result, so nothing needs to wrap.
  return IsFloat(node.operand(0).dtype()) ? rounded.In(node.type().dtype) : x;
}

Bounds OfBinary(const Node& node, Bounds a, Bounds b) {
  if (node.Is(ops::kAdd)) return {a.low + b.low, a.high + b.high};
  if (node.Is(ops::kSub)) return {a.low - b.high, a.high - b.low};
  if (node.Is(ops::kMul)) return Times(a, b);
  if (node.Is(ops::kMax)) return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (node.Is(ops::kMin)) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (node.Is(ops::kDiv) || node.Is(ops::kFloorDiv)) return OfQuotient(node, a, b);
  if (!node.Is(ops::kFloorMod)) return {};
  const double gap = IsFloat(node.type().dtype) ? 0 : 1;
  return {std::min(b.low + gap, 0.0), std::max(b.high - gap, 0.0)};
}

// Sees through select(i < 0, i + size, i), by which an index may count from the end.
Bounds OfSelect(const Node& select, const BoundsOfValue& bounds_of) {
  const Value index = select.operand(2);
  const Node* test = select.operand(0).DefinedBy(ops::kLess);
  const Node* sum = select.operand(1).DefinedBy(ops::kAdd);
  const Bounds plain = bounds_of(index);
  if (test == nullptr || test->operand(0) != index || SplatOf(test->operand(1)) != 0 ||
      sum == nullptr || sum->operand(0) != index) {
    return Union(bounds_of(select.operand(1)), plain);
  }
  const Bounds size = bounds_of(sum->operand(1));
  return Union({plain.low + size.low, size.high}, {0, std::max(plain.high, 0.0)});
}

Bounds OfLeaf(Value value) {
  const Node& node = value.node();
  if (node.Is(ops::kIota)) return Positions(node.shape()[0]);
  if (node.Is(ops::kDims)) {
    List<double> ends;
    for (const Dim size : node[kElements])
      ends += {std::max<double>(size.lowest(), INT32_MIN), Longest(size)};
    return Spanning(ends);
  }
  // Large float constants are weights, which no integer is computed from.
  constexpr int64_t kMostFloatsRead = 1 << 16;
  const Tensor* tensor = value.constant();
  if (tensor == nullptr || tensor->dtype() == DType::kString ||
      (IsFloat(tensor->dtype()) && tensor->count() > kMostFloatsRead)) {
    return Bounds().In(value.dtype());
  }
  return Spanning(tensor->Compact().values<double>());
}

Bounds OfSearch(Value value, const BoundsOfValue& bounds_of) {
  const Node& node = value.node();
  const Value x = node.operand(0);
  if (node.Is(ops::kArgMax) || node.Is(ops::kArgMin)) return Positions(x.dim(node[kAxis]));
  if (node.Is(ops::kTopK) || node.Is(ops::kDynamicTopK)) {
    return value.index() == 0 ? bounds_of(x) : Positions(x.dim(-1));
  }
  if (node.Is(ops::kNonMaxSuppression)) return {0, Longest(x.dim(0))};
  if (node.Is(ops::kWhere)) return Positions(Product(x.shape()));
  return node.Is(ops::kShapeOf) ? Bounds{0, INT32_MAX} : Bounds();
}

class LimitedSearch {
 public:
  explicit LimitedSearch(bool trusts_floats) : trusts_floats_(trusts_floats) {}

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than kMostVisited.
  Bounds Of(Value value) {
    constexpr int64_t kMostVisited = 64;
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    if (++visited_ > kMostVisited || (!trusts_floats_ && IsFloat(value.dtype())))
      return Bounds().In(value.dtype());
    const Bounds bounds = UnwrappedBounds(value, [&](Value other) { return Of(other); });
    return known_[value] = bounds.In(value.dtype());
  }

 private:
  bool trusts_floats_;
  absl::flat_hash_map<Value, Bounds> known_;
  int64_t visited_ = 0;
};

}  // namespace

Bounds Bounds::In(DType dtype) const {
  const bool is_valid = low <= high;
  if (!IsInteger(dtype) && dtype != DType::kBool) return is_valid ? *this : Bounds();
  return is_valid && FitIn(dtype) ? *this : Bounds{Lowest(dtype), Highest(dtype)};
}

Bounds UnwrappedBounds(Value value, const BoundsOfValue& bounds_of) {
  const Node& node = value.node();
  const Values& operands = node.operands();
  if (value.dtype() == DType::kBool) return {0, 1};
  if (operands.empty()) return OfLeaf(value);
  if (node.Is(ops::kSelect)) return OfSelect(node, bounds_of);
  if (node.op().Has(kElementwise)) {
    if (operands.size() > 2) return {};
    const Bounds first = bounds_of(operands[0]);
    return operands.size() == 1 ? OfUnary(node, first)
                                : OfBinary(node, first, bounds_of(operands[1]));
  }
  if (node.op().Has(kMovesData)) {
    // Some of these ops pad with zeros.
    Bounds all = {0, 0};
    for (int64_t i = 0; i < operands.size(); ++i) {
      if (node.op().IsData(i)) all = Union(all, bounds_of(operands[i]));
    }
    return all;
  }
  if (node.Is(ops::kReduceMax) || node.Is(ops::kReduceMin) || node.Is(ops::kMean)) {
    return bounds_of(operands[0]);
  }
  if (node.Is(ops::kSum) || node.Is(ops::kCumsum)) {
    const Ints axes = node.Is(ops::kSum) ? node[kAxes] : Ints{node[kAxis]};
    return Times(bounds_of(operands[0]), {0, Longest(Product(operands[0].shape().Pick(axes)))});
  }
  return OfSearch(value, bounds_of);
}

Bounds BoundsOf(Value value) { return LimitedSearch(/*trusts_floats=*/true).Of(value); }
Bounds BoundsEvenForNan(Value value) { return LimitedSearch(/*trusts_floats=*/false).Of(value); }

}  // namespace liteconv
