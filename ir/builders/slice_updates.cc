#include "ir/builders/slice_updates.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

Ints LongAxes(const Dims& shape) {
  return Range(shape.size()).Filter([&](int64_t axis) { return shape[axis] != 1; });
}

// Finds a value of the same rank that broadcasts to a given one and has fewer elements. Exporters
// spread each index over all updates, and join the indices of all axes.
class Narrower {
 public:
  Value Of(Value x) {
    if (x.constant() != nullptr) return OfConstant(x);
    const Node& node = x.node();
    if (LongAxes(x.shape()).empty() || --steps_left_ < 0) return x;
    if (node.Is(ops::kBroadcast)) return Of(node.operand(0));
    if (node.Is(ops::kTranspose)) return Rebuild(node, {Of(node.operand(0))});
    if (node.Is(ops::kReshape)) return OfReshape(node);
    if (node.Is(ops::kSlice)) return OfColumn(node);
    if (!node.op().Has(kElementwise)) return x;
    return ExtendToRank(Rebuild(node, node.operands().Map([&](Value each) { return Of(each); })),
                        x.rank());
  }

 private:
  static Value OfConstant(Value x) {
    Tensor tensor = x.constant()->Compact();
    for (int64_t axis = 0; axis < tensor.rank() && tensor.count() > 0; ++axis) {
      const Ints zeros(tensor.rank(), 0);
      const Tensor first =
          tensor.Sliced(zeros, tensor.sizes().With(axis, 1), Ints(tensor.rank(), 1));
      if (first.Broadcast(tensor.sizes()).bytes().text() == tensor.bytes().text()) tensor = first;
    }
    return Constant(x.graph(), tensor);
  }

  Value OfReshape(const Node& reshape) {
    const Value source = reshape.operand(0);
    const Ints from = LongAxes(source.shape());
    const Ints to = LongAxes(reshape.shape());
    if (source.shape().Pick(from) != reshape.shape().Pick(to)) return reshape.result();
    const Value narrow = Of(source);
    Dims shape = reshape.shape();
    for (int64_t i = 0; i < to.size(); ++i) shape[to[i]] = narrow.dim(from[i]);
    return Reshape(narrow, shape);
  }

  // For a slice that picks one index of the last axis.
  Value OfColumn(const Node& slice) {
    const Value whole = slice.operand(0);
    const int64_t last = whole.rank() - 1;
    const Dim column = slice[kBegin][last];
    if (slice.shape() != whole.shape().With(last, 1) || !column.is_static()) return slice.result();
    const Node& source = whole.node();
    if (source.op().Has(kElementwise)) {
      return Of(Rebuild(source, source.operands().Map([&](Value each) {
        return each.rank() == 0 || each.dim(-1) == 1 ? each : SliceAxis(each, -1, column, 1);
      })));
    }
    const bool has_a_part_each =
        source.Is(ops::kConcat) && source[kAxis] == last &&
        source.operands().All([](Value part) { return part.dim(-1) == 1; });
    return has_a_part_each ? Of(source.operand(column.size())) : slice.result();
  }

  int steps_left_ = 64;
};

// Where a vector starts, if it is known to count upwards by one. No value otherwise.
Value StartOfRun(Value indices) {
  while (indices.DefinedBy(ops::kReshape) != nullptr) indices = indices.node().operand(0);
  if (indices.DefinedBy(ops::kIota) != nullptr) return Scalar(indices, 0);
  if (indices.constant() == nullptr) return {};
  const Ints given = indices.constant()->values<int64_t>();
  const bool counts_up =
      given[0] >= 0 && given[0] <= INT32_MAX && given == Range(given[0], given[0] + given.size());
  return counts_up ? Scalar(indices, static_cast<double>(given[0])) : Value();
}

// Each coordinate has to be one number or a run, and the runs to follow the batch's axes in order.
Value AsOneUpdate(Value x, const Values& coordinates, Value updates, const Dims& batch,
                  Value keep) {
  Values begin;
  Dims extent;
  Ints runs;
  for (const Value coordinate : coordinates) {
    const Ints axes = LongAxes(coordinate.shape());
    const Value start = axes.empty()       ? coordinate
                        : axes.size() == 1 ? StartOfRun(coordinate)
                                           : Value();
    if (!start) return {};
    begin.push_back(Reshape(Cast(start, DType::kI32), {1}));
    extent.push_back(axes.empty() ? 1 : batch[axes[0]]);
    runs += axes;
    if (IsLess(x.dim(extent.size() - 1), extent.back()) == true) return {};
  }
  if (runs != LongAxes(batch) || (keep && !LongAxes(keep.shape()).empty())) return {};
  const Value position = Pad(Concat(begin, 0), {0}, {x.rank() - begin.size()});
  Value part = Reshape(updates, extent + x.shape().Sub(extent.size()));
  if (keep) part = Select(Reshape(keep, {}), part, DynamicSlice(x, position, part.shape()));
  return DynamicUpdateSlice(x, part, position);
}

}  // namespace

Value AsSliceUpdates(Value x, const Values& coordinates, Value updates, const Dims& batch,
                     Value keep) {
  constexpr int64_t kMostUpdates = 8;
  if (x.dtype() == DType::kString || coordinates.empty()) return {};
  const auto narrowed = [&](Value each) { return ExtendToRank(Narrower().Of(each), batch.size()); };
  const Values narrow = coordinates.Map(narrowed);
  if (keep) keep = narrowed(keep);
  if (const Value one = AsOneUpdate(x, narrow, updates, batch, keep)) return one;

  // A few positions that are only known at run time need not be neighbours, and get an update each.
  for (const int64_t axis : LongAxes(batch)) {
    const bool is_computed =
        narrow.Any([&](Value each) { return each.constant() == nullptr && each.dim(axis) != 1; });
    if (!is_computed || batch[axis].highest() > kMostUpdates || !batch[axis].is_static()) continue;
    Value result = x;
    for (int64_t i = 0; result && i < batch[axis].size(); ++i) {
      const auto at = [&](Value each) {
        return each && each.dim(axis) != 1 ? SliceAxis(each, axis, i, 1) : each;
      };
      result = AsOneUpdate(result, narrow.Map(at), at(updates), batch.With(axis, 1), at(keep));
    }
    if (result) return result;
  }
  return {};
}

}  // namespace liteconv
