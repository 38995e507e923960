#include "ir/ops/segments.h"

#include "ir/ops/bits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/search.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

template <typename Wide>
Wide Combined(const Op& op, Wide a, Wide b) {
  if (&op == &ops::kSegmentMax) return std::max(a, b);
  if (&op == &ops::kSegmentMin) return std::min(a, b);
  // Integers wrap.
  using Ring = std::conditional_t<std::integral<Wide>, uint64_t, Wide>;
  const auto x = static_cast<Ring>(a);
  const auto y = static_cast<Ring>(b);
  return static_cast<Wide>(&op == &ops::kSegmentSum ? x + y : x * y);
}

template <typename Wide>
Tensor Reduced(const Op& op, const TensorArgs& args) {
  const int64_t length = ElementCount(args.sizes.Sub(1));
  const Ints segments = args[1].values<int64_t>();
  const List<Wide> rows = args[0].values<Wide>();
  List<Wide> result =
      Tensor::Filled(args.dtype, args.sizes, EmptySegment(op, args.dtype)).values<Wide>();
  for (int64_t i = 0; i < rows.size(); ++i) {
    const int64_t segment = segments[i / length];
    if (segment < 0) continue;
    Require(segment < args.sizes[0], "there is no segment ", segment, " among ", args.sizes[0]);
    Wide& target = result[segment * length + i % length];
    target = Combined(op, target, rows[i]);
  }
  return Tensor::Of(args.dtype, args.sizes, result);
}

OpDefinition SegmentReduction(std::string_view name, const Op* op) {
  return {
      .name = name,
      .operands = 2,
      .keys = {&kShape},
      .traits = kIndexed,
      .infer = [](const TypeArgs& args) -> Types {
        const Type result = {args[0].dtype, args[kShape]};
        Require(IsFloat(result.dtype) || IsInteger(result.dtype), "it takes numbers");
        Require(IsInteger(args[1].dtype) && args[1].rank() == 1 &&
                    AreCompatible(args[0], {result.dtype, args[1].shape + result.shape.Sub(1)}),
                "the rows do not match their segments");
        Require(IsLess(result.shape[0], 0) != true, "the number of segments is negative");
        return {result};
      },
      .evaluate = [=](const TensorArgs& args) -> List<Tensor> {
        return {IsFloat(args.dtype) ? Reduced<double>(*op, args) : Reduced<int64_t>(*op, args)};
      },
  };
}

// The kernels lack 64 bits, but can find the winner's place among the sorted elements.
Value WideExtremes(const Op& op, Value rows, Value segments, const Dims& shape) {
  Graph& graph = rows.graph();
  const Dim length = Product(shape.Sub(1));
  const Value none = Scalar(rows, EmptySegment(op, rows.dtype()));
  const Value cells =
      Unsqueeze(Cast(segments, DType::kI32), {1}) * DimScalar(graph, DType::kI32, length) +
      Iota(graph, DType::kI32, length);
  const Dim count = Product(rows.shape());
  const Values sorted = Extremes(Flatten(rows), count, &op == &ops::kSegmentMin);
  const Value places = Build(
      ops::kSegmentMax, {Iota(graph, DType::kI32, count) + 1, Gather(Flatten(cells), sorted[1], 0)},
      {kShape({Product(shape)})});
  return Reshape(Gather(Pad(sorted[0], {1}, {0}, none), Max(places, Scalar(places, 0)), 0), shape);
}

}  // namespace

namespace ops {
const Op kSegmentSum(SegmentReduction("segment_sum", &kSegmentSum));
const Op kSegmentProd(SegmentReduction("segment_prod", &kSegmentProd));
const Op kSegmentMax(SegmentReduction("segment_max", &kSegmentMax));
const Op kSegmentMin(SegmentReduction("segment_min", &kSegmentMin));
}  // namespace ops

double EmptySegment(const Op& op, DType dtype) {
  if (&op == &ops::kSegmentMax) return Lowest(dtype);
  if (&op == &ops::kSegmentMin) return Highest(dtype);
  return &op == &ops::kSegmentSum ? 0 : 1;
}

Value ReduceSegments(const Op& op, Value x, Value segments, Dim count) {
  Require(
      AreCompatible({x.dtype(), x.shape().Sub(0, segments.rank())}, {x.dtype(), segments.shape()}),
      "the segment numbers do not match the leading axes of the data");
  const Dims row = x.shape().Sub(segments.rank());
  const Dims shape = Dims{count} + row;
  segments = Flatten(segments);
  x = Reshape(x, segments.shape() + row);
  const DType dtype = x.dtype();
  const bool is_extreme = &op == &ops::kSegmentMax || &op == &ops::kSegmentMin;
  if (IsFloat(dtype) || Holds(DType::kI32, dtype)) {
    const DType wide = IsFloat(dtype) ? dtype : DType::kI32;
    const Value result = Build(op, {Cast(x, wide), segments}, {kShape(shape)});
    return Cast(wide != dtype && is_extreme ? Clamp(result, Lowest(dtype), Highest(dtype)) : result,
                dtype);
  }
  if (is_extreme) return WideExtremes(op, x, segments, shape);
  if (&op != &ops::kSegmentSum && dtype == DType::kU32) {
    // A product has the same bits with a sign as without.
    return Bitcast(Build(op, {Bitcast(x, DType::kI32), segments}, {kShape(shape)}), dtype);
  }
  Require(&op == &ops::kSegmentSum, "the runtime cannot multiply segments of ", dtype,
          "; use int32 or float32");
  // A spare first row takes what is dropped.
  const Value rows = Unsqueeze(Max(segments + 1, Scalar(segments, 0)), {1});
  return SliceAxis(ScatterNd(x, rows, shape.With(0, count + 1)), 0, 1, count);
}

}  // namespace liteconv
