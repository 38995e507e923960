// Ops that write or add up elements by position.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/base/limits.h"
#include "ir/builders/scatter.h"
#include "ir/builders/sorting.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/ops/segments.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

using enum DType;

// A vector of indices addresses the first axis.
Value Tuples(Operation& op, int64_t index) {
  op.Choice("bad_indices_policy", {"", "DEFAULT", "ERROR"});
  return op[index].rank() == 1 ? Unsqueeze(op[index], {1}) : op[index];
}

Value ScatterIntoZeros(Operation& op) { return ScatterNd(op[1], Tuples(op, 0), AsSizes(op[2])); }

Translation TensorScatter(Combiner combiner) {
  return [=](Operation& op) { return ScatterTuples(op[0], Tuples(op, 1), op[2], combiner); };
}

Value TensorScatterSub(Operation& op) {
  return op[0] - ScatterNd(op[2], Tuples(op, 1), op[0].shape());
}

// How many rows each segment has, to broadcast against `reduced`.
Value Populations(Value segments, Value reduced) {
  const Value ones = Filled(segments.graph(), {kI32, segments.shape()}, 1);
  return AlongAxis(ReduceSegments(ops::kSegmentSum, ones, segments, reduced.dim(0)), 0,
                   reduced.rank());
}

Translation UnsortedSegments(const Op& reduction) {
  return [&](Operation& op) { return ReduceSegments(reduction, op[0], op[1], AsSizes(op[2])[0]); };
}

// How many rows the highest of `numbers` needs.
Dim CountOf(Value numbers) {
  return AsSizes(Relu(Reduce(ops::kReduceMax, Cast(numbers, kI32), {0}, false) + 1))[0];
}

// An empty segment has no extreme but 0.
Value SortedSegments(const Op& reduction, Value x, Value segments) {
  const Value reduced = ReduceSegments(reduction, x, segments, CountOf(segments));
  if (&reduction == &ops::kSegmentSum || &reduction == &ops::kSegmentProd) return reduced;
  const Value rows = Populations(segments, reduced);
  return Select(Equal(rows, Scalar(rows, 0)), Scalar(x, 0), reduced);
}

Translation Segments(const Op& reduction) {
  return [&](Operation& op) { return SortedSegments(reduction, op[0], op[1]); };
}

Value Divisors(Value segments, Value sums) {
  const Value rows = Populations(segments, sums);
  return Cast(Max(rows, Scalar(rows, 1)), sums.dtype());
}

Value Averaged(Value x, Value segments) {
  const Value sums = SortedSegments(ops::kSegmentSum, x, segments);
  return sums / Divisors(segments, sums);
}

// Sums picked rows by segment, and divides by their number to this power.
Translation SparseSegments(double power) {
  return [=](Operation& op) {
    op.Ignore({"sparse_gradient"});
    const Dim count = op.operands().size() > 3 ? AsSizes(op[3])[0] : CountOf(op[2]);
    const Value sums = ReduceSegments(ops::kSegmentSum, Gather(op[0], op[1], 0), op[2], count);
    if (power == 0) return sums;
    return sums / (power == 1 ? Divisors(op[2], sums) : Sqrt(Divisors(op[2], sums)));
  };
}

Value SparseToDense(Operation& op) {
  op.Ignore({"validate_indices"});
  const Value tuples = op[0].rank() == 2 ? op[0] : Unsqueeze(Flatten(op[0]), {1});
  return ScatterTuples(Broadcast(op[3], AsSizes(op[1])), tuples, Broadcast(op[2], {tuples.dim(0)}),
                       Combiner::kReplace);
}

Values Partition(Operation& op) {
  const int64_t count = op.Int("num_partitions");
  Require(count > 0 && count <= limits::kUnrolled, "it has ", count, " partitions");
  const Value labels = Flatten(op[1]);
  const Value rows = Reshape(op[0], labels.shape() + op[0].shape().Sub(op[1].rank()));
  return Range(count).Map([&](int64_t label) {
    return Gather(rows, Flatten(Where(Equal(labels, DimScalar(op.graph(), kI32, label)))), 0);
  });
}

// Its operands are some indices, and then the rows for each.
Value Stitch(Operation& op) {
  const int64_t count = op.Int("N");
  const Values indices = op.operands().Sub(0, count).Map(Flatten);
  const Dims row = op[count].shape().Sub(op[0].rank());
  const Values rows =
      Range(count).Map([&](int64_t i) { return Reshape(op[count + i], indices[i].shape() + row); });
  const Value all = Concat(indices, 0);
  return Scatter(Filled(op.graph(), {rows[0].dtype(), Dims{CountOf(all)} + row}, 0), {all},
                 Concat(rows, 0), Combiner::kReplace);
}

// Each row of `values` has its own bins. Empty weights count as ones.
Value CountBins(Value values, Dim bins, Value weights) {
  Require(weights.shape().Contains(0) || weights.shape().All([](Dim size) {
    return size.lowest() > 0;
  }) || weights.shape() == values.shape(),
          "its weights may or may not be empty");
  Graph& graph = values.graph();
  weights = weights.shape().Contains(0) ? Filled(graph, {weights.dtype(), values.shape()}, 1)
                                        : Reshape(weights, values.shape());
  const bool has_rows = values.rank() == 2;
  const Values row = has_rows ? Values{Iota(graph, kI32, values.dim(0), 0, 2)} : Values();
  const Dims shape = values.shape().With(values.rank() - 1, bins);
  return Scatter(Filled(graph, {weights.dtype(), shape}, 0), row + Values{values}, weights,
                 Combiner::kAdd, Less(values, DimScalar(graph, values.dtype(), bins)));
}

Value Bincount(Operation& op) {
  return CountBins(Flatten(op[0]), AsSizes(op[1])[0], Flatten(op[2]));
}

Value DenseBincount(Operation& op) {
  Require(op[0].rank() <= 2, "it takes a vector or a matrix");
  const Value values = ExtendToRank(op[0], std::max<int64_t>(op[0].rank(), 1));
  const Dim bins = AsSizes(op[1])[0];
  if (!op.Flag("binary_output")) return CountBins(values, bins, op[2]);
  const Value counts = CountBins(values, bins, Filled(op.graph(), {kI32, {0}}, 0));
  return Cast(Min(counts, Scalar(counts, 1)), op[2].dtype());
}

}  // namespace

List<OpRow> ScatterOps() {
  constexpr std::string_view kExtreme = "passes over NaN";
  constexpr std::string_view kProduct = "not of int64";
  return {
      {"ScatterNd", ScatterIntoZeros},
      {"TensorScatterUpdate", TensorScatter(Combiner::kReplace)},
      {"TensorScatterAdd", TensorScatter(Combiner::kAdd)},
      {"TensorScatterSub", TensorScatterSub},
      {"TensorScatterMax", TensorScatter(Combiner::kMax), kExtreme},
      {"TensorScatterMin", TensorScatter(Combiner::kMin), kExtreme},
      {"UnsortedSegmentSum", UnsortedSegments(ops::kSegmentSum)},
      {"UnsortedSegmentProd", UnsortedSegments(ops::kSegmentProd), kProduct},
      {"UnsortedSegmentMax", UnsortedSegments(ops::kSegmentMax), kExtreme},
      {"UnsortedSegmentMin", UnsortedSegments(ops::kSegmentMin), kExtreme},
      {"SegmentSum", Segments(ops::kSegmentSum)},
      {"SegmentProd", Segments(ops::kSegmentProd), kProduct},
      {"SegmentMax", Segments(ops::kSegmentMax), kExtreme},
      {"SegmentMin", Segments(ops::kSegmentMin), kExtreme},
      {"SegmentMean", Binary(Averaged)},
      {"SparseSegmentSum", SparseSegments(0)},
      {"SparseSegmentSumWithNumSegments", SparseSegments(0)},
      {"SparseSegmentMean", SparseSegments(1)},
      {"SparseSegmentMeanWithNumSegments", SparseSegments(1)},
      {"SparseSegmentSqrtN", SparseSegments(0.5)},
      {"SparseSegmentSqrtNWithNumSegments", SparseSegments(0.5)},
      {"SparseToDense", SparseToDense},
      {"DynamicPartition", Partition},
      {"DynamicStitch", Stitch},
      {"ParallelDynamicStitch", Stitch},
      {"Bincount", Bincount},
      {"DenseBincount", DenseBincount},
      {"InvertPermutation", Unary(InvertPermutation)},
  };
}

}  // namespace liteconv::tensorflow
