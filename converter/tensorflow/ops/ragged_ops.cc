// Ops on ragged tensors: flat values, and for each ragged axis where its rows start.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/scatter.h"
#include "ir/builders/sorting.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/segments.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// One ragged axis. The rows are the items of the axis before it.
struct RaggedAxis {
  // For each row, as i32.
  Value starts, lengths;
  // For each item, as i32: its row.
  Value rows;

  Value Columns() const {
    return Iota(rows.graph(), DType::kI32, rows.dim(0)) - Gather(starts, rows, 0);
  }
  Value Longest() const { return Reduce(ops::kReduceMax, Pad(lengths, {0}, {1}), {0}, false); }
  // Where each row starts, and then where the last one ends.
  Value Splits(DType dtype) const {
    return Cast(Cumsum(Pad(lengths, {1}, {0}), 0, false, false), dtype);
  }
};

RaggedAxis WithLengths(Value lengths, Dim items) {
  const Value ends = Cumsum(lengths, 0, false, false);
  const Value positions = Iota(lengths.graph(), DType::kI32, items, 1, 2);
  return {ends - lengths, lengths, Flatten(SearchSorted(Unsqueeze(ends, {0}), positions, true))};
}

RaggedAxis WithLengths(Value lengths) {
  return WithLengths(lengths, AsSizes(Sum(lengths, {0}))[0]);
}

Value LengthsBetween(Value splits) {
  const Dim count = splits.dim(0) - 1;
  splits = Cast(splits, DType::kI32);
  return SliceAxis(splits, 0, 1, count) - SliceAxis(splits, 0, 0, count);
}

RaggedAxis WithRows(Value rows, Dim count) {
  rows = Cast(rows, DType::kI32);
  const Value lengths =
      ReduceSegments(ops::kSegmentSum, Filled(rows.graph(), rows.type(), 1), rows, count);
  return {Cumsum(lengths, 0, true, false), lengths, rows};
}

// `partitions` are the splits of each axis or, where `are_rows` says so, the row of each item.
List<RaggedAxis> AxesOf(const Values& partitions, const List<bool>& are_rows, Dim rows,
                        Dim values) {
  List<RaggedAxis> axes;
  for (int64_t i = 0; i < partitions.size(); ++i) {
    const bool is_last = i + 1 == partitions.size();
    const Dim items = are_rows[i] ? partitions[i].dim(0)
                      : is_last   ? values
                                  : AsSizes(Sum(LengthsBetween(partitions[i]), {0}))[0];
    axes.push_back(are_rows[i] ? WithRows(partitions[i], rows)
                               : WithLengths(LengthsBetween(partitions[i]), items));
    rows = items;
  }
  return axes;
}

// Of each value, along the first axis and each ragged one.
Values CoordinatesOf(const List<RaggedAxis>& axes) {
  Values coordinates = {axes[0].rows, axes[0].Columns()};
  for (const RaggedAxis& axis : axes.Sub(1)) {
    coordinates = coordinates.Map([&](Value outer) { return Gather(outer, axis.rows, 0); });
    coordinates.push_back(axis.Columns());
  }
  return coordinates;
}

// The sizes of the smallest dense tensor that holds the rows, as scalars.
Values BoundsOf(const List<RaggedAxis>& axes) {
  const Value first = axes[0].lengths;
  return Values{DimScalar(first.graph(), DType::kI32, first.dim(0))} +
         axes.Map(std::mem_fn(&RaggedAxis::Longest));
}

// The operands are the shape, in which -1 takes the bound, the values, a filler and the partitions.
Value PadRagged(Operation& op) {
  op.Ignore({"num_row_partition_tensors"});
  List<std::string> kinds = op.TextList("row_partition_types");
  Values partitions = op.operands().Sub(3);
  const bool has_count = kinds[0] == "FIRST_DIM_SIZE";
  const Dim rows = has_count ? AsSizes(partitions[0])[0] : partitions[0].dim(0) - 1;
  kinds = kinds.Sub(has_count ? 1 : 0);
  partitions = partitions.Sub(has_count ? 1 : 0);
  const List<bool> are_rows = kinds.Map([](const std::string& kind) {
    Require(kind == "VALUE_ROWIDS" || kind == "ROW_SPLITS", "it has a partition of the kind ",
            Quote(kind));
    return kind == "VALUE_ROWIDS";
  });
  const Value values = op[1];
  const List<RaggedAxis> axes = AxesOf(partitions, are_rows, rows, values.dim(0));
  const Values coordinates = CoordinatesOf(axes);
  const Values bounds = BoundsOf(axes);
  const Values wanted = op[0].rank() == 0 ? Values() : Elements(Cast(op[0], DType::kI32));
  Dims shape;
  Value fits = Filled(op.graph(), {DType::kBool, {}}, 1);
  for (int64_t axis = 0; axis < bounds.size(); ++axis) {
    const std::optional<Dim> known = wanted.empty() ? Dim(-1) : KnownDim(wanted[axis]);
    const Value size =
        known == Dim(-1) ? bounds[axis]
        : known          ? wanted[axis]
                : Select(Less(wanted[axis], Scalar(wanted[axis], 0)), bounds[axis], wanted[axis]);
    shape += AsSizes(size);
    if (known != Dim(-1)) fits = And(fits, Less(coordinates[axis], size));
  }
  const Dims inner = values.shape().Sub(1);
  for (int64_t i = 0; !wanted.empty() && i < inner.size(); ++i) {
    const std::optional<Dim> known = KnownDim(wanted[bounds.size() + i]);
    Require(known == Dim(-1) || known == inner[i], "it pads or cuts an axis that is not ragged");
  }
  const Value sources =
      Scatter(Broadcast(DimScalar(op.graph(), DType::kI32, values.dim(0)), shape), coordinates,
              Iota(op.graph(), DType::kI32, values.dim(0)), Combiner::kReplace, fits);
  return Gather(Concat({values, Broadcast(op[2], Dims{1} + inner)}, 0), sources, 0);
}

Values RaggedAsSparse(Operation& op) {
  const Values splits = op.operands().Sub(0, op.Int("RAGGED_RANK"));
  const Value values = op[splits.size()];
  Require(values.rank() == 1, "its values have to be a vector");
  const List<RaggedAxis> axes =
      AxesOf(splits, List<bool>(splits.size(), false), splits[0].dim(0) - 1, values.dim(0));
  return {Cast(Stack(CoordinatesOf(axes), 1), DType::kI64), values,
          Cast(Stack(BoundsOf(axes), 0), DType::kI64)};
}

Values RaggedRanges(Operation& op) {
  const Dims shape = ExtendToRank(
      BroadcastShapes(BroadcastShapes(op[0].shape(), op[1].shape()), op[2].shape()), 1);
  const Value starts = Broadcast(op[0], shape);
  const Value steps = Broadcast(op[2], shape);
  const Value lengths = IsFloat(starts.dtype()) ? Build(ops::kCeil, {(op[1] - starts) / steps})
                                                : -FloorDiv(starts - op[1], steps);
  const RaggedAxis axis = WithLengths(Relu(Cast(lengths, DType::kI32)));
  return {axis.Splits(op.ElementType("Tsplits", DType::kI64)),
          Gather(starts, axis.rows, 0) +
              Gather(steps, axis.rows, 0) * Cast(axis.Columns(), starts.dtype())};
}

Values GatherRagged(Operation& op) {
  Require(op.Int("PARAMS_RAGGED_RANK") == 1 && op.Int("OUTPUT_RAGGED_RANK") == 1,
          "only one ragged axis and a vector of indices are supported");
  const RaggedAxis axis = WithLengths(Gather(LengthsBetween(op[0]), op[2], 0));
  const Value firsts = Gather(Cast(op[0], DType::kI32), op[2], 0);
  return {axis.Splits(op[0].dtype()),
          Gather(op[1], Gather(firsts, axis.rows, 0) + axis.Columns(), 0)};
}

}  // namespace

List<OpRow> RaggedOps() {
  return {
      {"RaggedTensorToTensor", PadRagged, "of numbers"},
      {"RaggedTensorToSparse",
       {.outputs = {"sparse_indices", "sparse_values", "sparse_dense_shape"}},
       RaggedAsSparse,
       "whose values are a vector"},
      {"RaggedRange", {.outputs = {"rt_nested_splits", "rt_dense_values"}}, RaggedRanges},
      {"RaggedGather",
       {.outputs = {"output_nested_splits", "output_dense_values"}},
       GatherRagged,
       "one ragged axis, and a vector of indices"},
  };
}

}  // namespace liteconv::tensorflow
