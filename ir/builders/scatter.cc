#include "ir/builders/scatter.h"

#include "ir/builders/slice_updates.h"
#include "ir/builders/slices.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/segments.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// The kernel that scatters can only add, so the rows fetch their last update instead.
Value ReplaceRows(Value x, Value rows, Value updates) {
  Graph& graph = x.graph();
  const Dim count = rows.dim(0);
  const Value last =
      ReduceSegments(ops::kSegmentMax, Iota(graph, DType::kI32, count), rows, x.dim(0));
  const Value zero = Scalar(last, 0);
  const Value is_hit = AlongAxis(LessEqual(zero, last), 0, x.rank());
  if (SplatOf(updates)) {
    return Select(is_hit, Constant(graph, updates.constant()->Head(1).Reshaped({})), x);
  }
  // Rows without an update fetch one too.
  if (count.lowest() == 0) {
    const Value spare = x.dim(0).lowest() > 0 ? SliceAxis(x, 0, 0, 1)
                                              : Filled(graph, {x.dtype(), x.shape().With(0, 1)}, 0);
    updates = Concat({updates, spare}, 0);
  }
  return Select(is_hit, Gather(updates, Max(last, zero), 0), x);
}

// A negative row drops its update.
Value CombineRows(Value x, Value rows, Value updates, Combiner combiner) {
  const Op& op = combiner == Combiner::kAdd   ? ops::kSegmentSum
                 : combiner == Combiner::kMul ? ops::kSegmentProd
                 : combiner == Combiner::kMax ? ops::kSegmentMax
                                              : ops::kSegmentMin;
  const Value reduced = ReduceSegments(op, updates, rows, x.dim(0));
  const Value combined = Combine(x, reduced, combiner);
  if (!IsFloat(x.dtype()) || combiner == Combiner::kAdd || combiner == Combiner::kMul) {
    return combined;
  }
  // An empty segment is finite, so it would replace an infinity.
  const DType computed = x.dtype() == DType::kF64 ? DType::kF32 : x.dtype();
  return Select(Equal(reduced, Scalar(x, EmptySegment(op, computed))), x, combined);
}

Value Numeric(Value x) { return x.dtype() == DType::kBool ? Cast(x, DType::kI32) : x; }

}  // namespace

Value Combine(Value x, Value updates, Combiner combiner) {
  if (combiner == Combiner::kReplace) return updates;
  const Op& op = combiner == Combiner::kAdd   ? ops::kAdd
                 : combiner == Combiner::kMul ? ops::kMul
                 : combiner == Combiner::kMax ? ops::kMax
                                              : ops::kMin;
  return Cast(Build(op, {Numeric(x), Numeric(updates)}), x.dtype());
}

Value Scatter(Value x, const Values& coordinates, Value updates, Combiner combiner, Value keep) {
  Require(updates.dtype() == x.dtype(), "its updates differ from its data in element type");
  if (x.shape().Contains(0) || updates.shape().Contains(0)) return x;
  Graph& graph = x.graph();
  const Dims addressed = x.shape().Sub(0, coordinates.size());
  const Dims row = x.shape().Sub(coordinates.size());
  const Dims batch = updates.shape().Sub(0, updates.rank() - row.size());
  Require(AreCompatible(updates.type(), {x.dtype(), batch + row}),
          "its updates do not match its indices");
  Require(IsLess(INT32_MAX, Product(addressed)) != true,
          "it indexes more elements than 32 bits count");
  Require(coordinates.All([](Value each) { return IsInteger(each.dtype()); }),
          "its indices are not integers");
  if (combiner == Combiner::kReplace) {
    if (const Value updated = AsSliceUpdates(x, coordinates, updates, batch, keep)) return updated;
  }
  Value rows = DimScalar(graph, DType::kI32, 0);
  for (int64_t axis = 0; axis < addressed.size(); ++axis) {
    rows = rows * DimScalar(graph, DType::kI32, addressed[axis]) +
           Cast(coordinates[axis], DType::kI32);
  }
  if (keep) rows = Select(keep, rows, Scalar(rows, -1));
  rows = Flatten(Broadcast(rows, batch));
  updates = Reshape(updates, rows.shape() + row);
  const Value flat = Reshape(x, Dims{Product(addressed)} + row);
  if (combiner == Combiner::kReplace) return Reshape(ReplaceRows(flat, rows, updates), x.shape());
  const Value combined =
      combiner == Combiner::kAdd && !keep
          ? Numeric(flat) + ScatterNd(Numeric(updates), Unsqueeze(rows, {1}), flat.shape())
          : CombineRows(Numeric(flat), rows, Numeric(updates), combiner);
  return Reshape(Cast(combined, x.dtype()), x.shape());
}

Value ScatterTuples(Value x, Value tuples, Value updates, Combiner combiner) {
  if (combiner == Combiner::kAdd && x.dtype() != DType::kBool) {
    return x + ScatterNd(updates, tuples, x.shape());
  }
  const int64_t depth = tuples.dim(-1).size();
  Require(depth > 0 && depth <= x.rank(), "its indices do not fit the rank of its data");
  return Scatter(x, Unstack(Cast(tuples, DType::kI32), tuples.rank() - 1, depth), updates,
                 combiner);
}

}  // namespace liteconv
