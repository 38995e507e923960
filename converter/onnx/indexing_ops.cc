// Ops that pick or replace elements by position. Any index may count from the end.
#include "converter/onnx/op_table.h"
#include "ir/axes.h"
#include "ir/builders/layers.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::onnx {
namespace {

Value Wrapped(Value indices, Dim size) {
  return WrapNegative(indices, DimScalar(indices.graph(), indices.dtype(), size));
}

// The last axis of `tuples` addresses the first of `sizes`.
Value WrappedTuples(Value tuples, const Dims& sizes) {
  const Dims addressed = sizes.Sub(0, tuples.dim(-1).size());
  return WrapNegative(tuples, DimsVector(tuples.graph(), tuples.dtype(), addressed));
}

Value SliceByBounds(Operation& op) {
  const Dims starts = op.DimsOf("starts", 1);
  const Dims ends = op.DimsOf("ends", 2);
  Ints axes = Sizes(op.DimsOf("axes", 3));
  Ints steps = Sizes(op.DimsOf("steps", 4));
  if (axes.empty()) axes = Range(starts.size());
  if (steps.empty()) steps.assign(starts.size(), 1);
  Require(Ints{ends.size(), axes.size(), steps.size()}.AllAre(starts.size()),
          "its starts, ends, axes and steps differ in length");
  Value x = op[0];
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], x.rank());
    // Unlike in Python, a backward slice that starts before the first element includes it.
    const bool starts_before = steps[i] < 0 && IsLess(starts[i], -x.dim(axis)) == true;
    x = SliceAsPython(x, axis, starts_before ? 0 : starts[i], ends[i], steps[i]);
  }
  return x;
}

Value GatherAlongAxis(Operation& op) {
  const Value x = op[0];
  const int64_t axis = op.Axis(x.rank(), 0);
  const Value indices = Wrapped(op[1], x.dim(axis));
  const std::optional<Dims> known = indices.rank() == 0 ? KnownDims(indices) : std::nullopt;
  return known ? Squeeze(SliceAxis(x, axis, (*known)[0], 1), {axis}) : Gather(x, indices, axis);
}

Value GatherElements(Operation& op) {
  const int64_t rank = op[0].rank();
  Require(op[1].rank() == rank, "its data and its indices differ in rank");
  const int64_t axis = op.Axis(rank, 0);
  const Dim size = op[0].dim(axis);
  const Value x = Slice(op[0], Dims(rank, 0), op[1].shape().With(axis, size));
  const Ints to_last = MoveAxis(rank, axis, rank - 1);
  const Value indices = Transpose(Wrapped(op[1], size), to_last);
  return Transpose(Gather(Transpose(x, to_last), indices, rank - 1, rank - 1), Inverse(to_last));
}

Value GatherByTuples(Operation& op) {
  const int64_t batch_dims = op.Int("batch_dims", 0);
  return GatherNd(op[0], WrappedTuples(op[1], op[0].shape().Sub(batch_dims)), batch_dims);
}

// The runtime's scatter adds up what goes to one place, so replacing needs distinct tuples, as
// ONNX demands.
Value Scatter(Operation& op, Value tuples) {
  const Value x = op[0];
  const Value updates = op[2];
  const Dims& shape = x.shape();
  if (op.Choice("reduction", {"none", "add"}) == "add")
    return x + ScatterNd(updates, tuples, shape);
  const int64_t addressed = tuples.dim(-1).size();
  const Value ones = Filled(op.graph(), {DType::kF32, tuples.shape().Sub(0, tuples.rank() - 1)}, 1);
  const Value hits = Reshape(ScatterNd(ones, tuples, shape.Sub(0, addressed)),
                             shape.Sub(0, addressed) + Dims(x.rank() - addressed, 1));
  const Value placed = ScatterNd(updates, tuples, shape);
  // Writing one value to a place several times is common all the same.
  const std::optional<double> splat = SplatOf(updates);
  return Select(Greater(hits, Scalar(hits, 0)), splat ? Scalar(x, *splat) : placed, x);
}

Value ScatterByTuples(Operation& op) { return Scatter(op, WrappedTuples(op[1], op[0].shape())); }

Value ScatterElements(Operation& op) {
  const int64_t rank = op[0].rank();
  const int64_t axis = op.Axis(rank, 0);
  const Value indices = Wrapped(op[1], op[0].dim(axis));
  const auto coordinate = [&](int64_t each) {
    if (each == axis) return indices;
    return Broadcast(Iota(op.graph(), indices.dtype(), indices.dim(each), each, rank),
                     indices.shape());
  };
  return Scatter(op, Stack(Range(rank).Map(coordinate), -1));
}

Value Compress(Operation& op) {
  const Ints keeps = RequireConstant(op[1], "condition").values<int64_t>();
  const Ints kept = Range(keeps.size()).Filter([&](int64_t i) { return keeps[i] != 0; });
  if (!op.Has("axis")) return GatherAt(Flatten(op[0]), kept, 0);
  return GatherAt(op[0], kept, op.Axis(op[0].rank()));
}

// What a constant mask selects is common in exported indexing.
Value NonZero(Operation& op) {
  const Tensor& x = RequireConstant(op[0], "input");
  Ints tuples;
  Ints index(x.rank(), 0);
  int64_t count = 0;
  for (const double element : x.values<double>()) {
    if (element != 0) {
      tuples.insert(tuples.end(), index.begin(), index.end());
      ++count;
    }
    NextIndex(index, x.sizes());
  }
  return Constant(op.graph(),
                  Tensor::Of(DType::kI64, {count, x.rank()}, tuples).Transposed({1, 0}));
}

Value Indicator(Operation& op) {
  const Dims depth = RequireDims(Cast(op[1], DType::kI64), "depth");
  Require(depth.size() == 1, "its depth must be one number");
  const Value indices = Cast(op[0], op[0].dtype() == DType::kI64 ? DType::kI64 : DType::kI32);
  const auto value = [&](int64_t index) { return Reshape(SliceAxis(op[2], 0, index, 1), {}); };
  return OneHot(Wrapped(indices, depth[0]), depth[0], op.Int("axis", -1), value(1), value(0));
}

Value Triangle(Operation& op) {
  const Value diagonal = op.Optional(1) ? op[1] : DimScalar(op.graph(), DType::kI32, 0);
  return op.Flag("upper", true) ? KeepDiagonals(op[0], diagonal, std::nullopt)
                                : KeepDiagonals(op[0], std::nullopt, diagonal);
}

Value ReverseSequence(Operation& op) {
  const int64_t batch_axis = op.Int("batch_axis", 1);
  Require(Sorted({batch_axis, op.Int("time_axis", 0)}) == Ints{0, 1},
          "batch and time must be its first two axes");
  const Ints batch_first = MoveAxis(op[0].rank(), batch_axis, 0);
  const Value x = Transpose(op[0], batch_first);
  const Value lengths = Unsqueeze(Cast(op[1], DType::kI32), {1});
  const Value time = Iota(op.graph(), DType::kI32, x.dim(1), 1, 2);
  const Value sources = Select(Less(time, lengths), lengths - 1 - time, time);
  return Transpose(Gather(x, sources, 1, 1), batch_first);
}

}  // namespace

List<OpRow> IndexingOps() {
  constexpr std::string_view kReplacesOrAdds = "adding, or replacing at distinct indices";
  return {
      {"Slice", SliceByBounds, "with bounds that follow from shapes"},
      {"Gather", GatherAlongAxis},
      {"GatherElements", GatherElements},
      {"GatherND", GatherByTuples},
      {"Scatter", ScatterElements, "at distinct indices"},
      {"ScatterElements", ScatterElements, kReplacesOrAdds},
      {"ScatterND", ScatterByTuples, kReplacesOrAdds},
      {"Compress", Compress, "constant condition"},
      {"NonZero", NonZero, "of a constant"},
      {"OneHot", Indicator, "with a depth that follows from shapes"},
      {"Trilu", Triangle},
      {"ReverseSequence", ReverseSequence},
  };
}

}  // namespace liteconv::onnx
