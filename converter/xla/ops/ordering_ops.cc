#include "converter/xla/ops/ordering_ops.h"

#include "converter/xla/ops/comparators.h"
#include "converter/xla/ops/op_table.h"
#include "ir/builders/sorting.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// Whether each element is its own index along `axis`.
bool IsIota(Value value, int64_t axis) {
  const Dim size = value.dim(axis);
  const Dims alone = Dims(value.rank(), 1).With(axis, size);
  if (!IsInteger(value.dtype())) return false;
  if (value.DefinedBy(ops::kBroadcast) != nullptr) value = value.node().operand(0);
  if (value.constant() != nullptr) {
    const Tensor compact = value.constant()->Compact();
    return ToDims(compact.sizes()) == alone && compact.values<int64_t>() == Range(size.size());
  }
  if (value.shape() != alone) return false;
  while (value.DefinedBy(ops::kReshape) != nullptr ||
         (value.DefinedBy(ops::kCast) != nullptr && Holds(value.dtype(), DType::kI32))) {
    value = value.node().operand(0);
  }
  return value.DefinedBy(ops::kIota) != nullptr;
}

// Sorts the first `array_count` operands by the keys among them, and keeps the first `kept` along
// `axis`. With one key this is a top-k, which is stable.
Values SortedArrays(const Operation& op, int64_t array_count, int64_t axis, Dim kept) {
  const int64_t last = op[0].rank() - 1;
  const Ints perm = MoveAxis(last + 1, axis, last);
  const Values arrays =
      op.leaves().Sub(0, array_count).Map([&](Value x) { return Transpose(x, perm); });
  const std::optional<SortOrder> order =
      MatchSortComparator(op.callee(), arrays.Map([](Value x) { return x.dtype(); }));
  Require(order.has_value(), "only sorting by the values of a few keys is supported");
  const int64_t count = order->key_count;
  const Values keys = arrays.Sub(0, count);
  const bool descends = order->preference == Preference::kLarger;
  const Values sorted =
      count == 1
          ? Extremes(keys[0], kept, descends)
          : Values{{},
                   SliceAxis(SortingOrder(descends ? keys.Map(Mirrored) : keys), last, 0, kept)};
  return Range(arrays.size()).Map([&](int64_t i) {
    const Value x = arrays[i];
    const Value ordered = count == 1 && x == keys[0] ? sorted[0]
                          : IsIota(op[i], axis)      ? Cast(sorted[1], x.dtype())
                                                     : Gather(x, sorted[1], last, last);
    return Transpose(ordered, Inverse(perm));
  });
}

Values Sort(Operation& op) {
  const int64_t axis = NormalizeAxis(op.IntList("dimensions")[0], op[0].rank());
  return SortedArrays(op, op.operands().size(), axis, op[0].dim(axis));
}

// XLA's CPU backend is exact too. The other operands are initial values and the results' shapes.
Values ApproximateTopK(Operation& op) {
  const int64_t axis = op.Int("reduction_dim");
  const int64_t kept = op.shape().leaves[0].sizes[axis];
  Require(kept != kFreeSize, "it keeps a free number of elements");
  return SortedArrays(op, op.shape().leaves.size(), axis, kept);
}

}  // namespace

Values ReduceWithIndex(Operation& op) {
  constexpr std::string_view kOnly = "of several arrays, only argmax and argmin are supported";
  const Ints axes = op.IntList("dimensions");
  Require(op.operands().size() == 4 && axes.size() == 1, kOnly);
  const std::optional<Preference> preference = MatchArgReducer(op.callee());
  Require(preference.has_value(), kOnly);
  const bool is_max = preference == Preference::kLarger;
  const Value x = op[0].dtype() == DType::kBool ? Cast(op[0], DType::kI32) : op[0];
  // If no element beats the initial value, XLA yields the initial index. With the lowest value and
  // the index 0, that is still the right answer.
  Require(IsIota(op[1], axes[0]) && SplatOf(op[3]) == 0 &&
              SplatOf(is_max ? op[2] : Mirrored(op[2])) == SplatOf(LowestScalar(op[0])),
          kOnly, ", and its indices or its initial values are not theirs");
  const DType index_type = op[1].dtype() == DType::kI64 ? DType::kI64 : DType::kI32;
  const Value extreme = Reduce(is_max ? ops::kReduceMax : ops::kReduceMin, x, axes, false);
  return {
      Cast(extreme, op[0].dtype()),
      Cast(ArgReduce(is_max ? ops::kArgMax : ops::kArgMin, x, axes[0], index_type), op[1].dtype())};
}

List<OpRow> OrderingOps() {
  return {
      {"topk", 1,
       [](Operation& op) { return Extremes(op[0], op.DimList("k")[0], op.Flag("largest")); }},
      {"custom-call:TopK", 1,
       [](Operation& op) { return TopK(op[0], op.result_shape().back().size()); }},
      OnlyInStableHlo({"custom-call:ApproxTopK", kVariadic, ApproximateTopK}),
      {"sort", kVariadic, Sort, "by the values of a few keys, which must not be NaN"},
  };
}

}  // namespace liteconv::xla
