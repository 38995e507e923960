// Ops that sample channels-first images at computed positions, and ops on boxes.
#include <cmath>

#include "converter/onnx/ops/op_table.h"
#include "converter/onnx/ops/window_ops.h"
#include "ir/builders/sampling.h"
#include "ir/builders/slices.h"
#include "ir/builders/suppression.h"
#include "ir/ops/contraction.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

using enum DType;

Value GridSample(Operation& op) {
  const int64_t rank = op[0].rank() - 2;
  Require(rank > 0 && op[1].rank() == rank + 2 && MayEqual(op[1].dim(-1), rank),
          "its grid does not fit its input");
  const std::string_view mode =
      op.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string_view padding = op.Choice("padding_mode", {"zeros", "border", "reflection"});
  const bool aligns = op.Flag("align_corners");
  const Outside outside = padding == "zeros"    ? Outside::kZeros
                          : padding == "border" ? Outside::kEdge
                          : aligns              ? Outside::kReflected
                                                : Outside::kSymmetric;
  Require(IsFloat(op[0].dtype()) || mode == "nearest", "only floats can be interpolated");
  const Values coordinates = Unstack(Cast(op[1], kF32), rank + 1, rank);
  const List<Taps> taps = Range(rank).Map([&](int64_t axis) {
    const Dim size = op[0].dim(axis + 2);
    const Value length = DimScalar(op.graph(), kF32, size);
    const Value doubled = coordinates[rank - 1 - axis] + 1;
    const Value position = aligns ? doubled * 0.5 * (length - 1) : (doubled * length - 1) * 0.5;
    return Confined(mode == "nearest"          ? NearestTap(Round(position))
                    : mode.ends_with("linear") ? LinearTaps(position)
                                               : CubicTaps(position, -0.75),
                    size, outside);
  });
  const Value image = Iota(op.graph(), kI32, Unify(op[0].dim(0), op[1].dim(0)), 0, rank + 1);
  return ChannelsFirst(Interpolate(ChannelsLast(op[0]), image, taps));
}

Value AffineGrid(Operation& op) {
  const Dims sizes = AsSizes(op[1]).Sub(2);
  const int64_t rank = sizes.size();
  Require(op[0].rank() == 3 && MayEqual(op[0].dim(1), rank) && MayEqual(op[0].dim(2), rank + 1),
          "its matrices do not fit its size");
  const bool aligns = op.Flag("align_corners");
  const DType dtype = op[0].dtype();
  const auto column = [&](int64_t index) {
    return Reshape(SliceAxis(op[0], 2, index, 1), Dims{op[0].dim(0)} + Dims(rank, 1) + Dims{rank});
  };
  Value grid = column(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value steps = Iota(op.graph(), dtype, sizes[axis], axis, rank + 1) * 2;
    const Value extent =
        DimScalar(op.graph(), dtype, aligns ? Max(sizes[axis] - 1, 1) : sizes[axis]);
    grid = grid + ((aligns ? steps : steps + 1) / extent - 1) * column(rank - 1 - axis);
  }
  return grid;
}

// Regions, as matrices with a row each and a column for y and for x.
struct Regions {
  Value images;
  Value image, start, bin;
};

// To [regions, bins..., channels], from `samples` per bin along each axis.
Value PoolRegions(const Regions& regions, const Dims& bins, const Dims& samples, bool takes_max) {
  Graph& graph = regions.images.graph();
  const List<Taps> taps = Range(2).Map([&](int64_t axis) {
    const auto of = [&](Value matrix) { return Unsqueeze(SliceAxis(matrix, 1, axis, 1), {2}); };
    const Value within = (Iota(graph, kF32, samples[axis]) + 0.5) * of(regions.bin) /
                         DimScalar(graph, kF32, samples[axis]);
    const Value position =
        Reshape(of(regions.start) + Iota(graph, kF32, bins[axis], 0, 2) * of(regions.bin) + within,
                Dims{regions.start.dim(0), 1, 1}.With(axis + 1, bins[axis] * samples[axis]));
    const Dim size = regions.images.dim(axis + 1);
    const Value length = DimScalar(graph, kF32, size);
    const Value is_near =
        And(LessEqual(Scalar(position, -1), position), LessEqual(position, length));
    const Taps around = LinearTaps(Min(Relu(position), length - 1));
    return Confined(around, size, Outside::kEdge).Map([&](const Tap& tap) {
      return Tap{tap.position, Select(is_near, tap.weight, Scalar(position, 0))};
    });
  });
  Value pooled;
  for (const Value pixel : WeightedPixels(regions.images, Unsqueeze(regions.image, {1, 2}), taps)) {
    pooled = !pooled ? pixel : takes_max ? Max(pooled, pixel) : pooled + pixel;
  }
  const Dims binned = {pooled.dim(0), bins[0], samples[0], bins[1], samples[1], pooled.dim(3)};
  return Reduce(takes_max ? ops::kReduceMax : ops::kMean, Reshape(pooled, binned), {2, 4}, false);
}

// Each region has its own number of samples, so they take turns.
Value PoolRegionsAdaptively(const Regions& regions, const Dims& bins, bool takes_max) {
  const auto pool = [&](Graph& body, const Values& row) {
    const Values one = row.Map([](Value each) { return Unsqueeze(each, {0}); });
    const Value wanted = Cast(Build(ops::kCeil, {row[2]}), kI32);
    const Value pooled = PoolRegions({body.Capture(regions.images), one[0], one[1], one[2]}, bins,
                                     AsSizes(Max(wanted, Scalar(wanted, 1))), takes_max);
    const Value has_samples = Reduce(ops::kAll, Greater(wanted, Scalar(wanted, 0)), {0}, false);
    return Values{Select(has_samples, Squeeze(pooled, {0}), Scalar(pooled, 0))};
  };
  return Scan(regions.images.graph(), regions.start.dim(0), {},
              {regions.image, regions.start, regions.bin}, pool)[0];
}

Value RoiAlign(Operation& op) {
  Require(op[0].rank() == 4 && op[1].rank() == 2 && MayEqual(op[1].dim(1), 4) && op[2].rank() == 1,
          "it takes images, regions of four coordinates and an image number for each");
  const bool is_centred =
      op.opset() >= 16 && op.Choice("coordinate_transformation_mode",
                                    {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const bool takes_max = op.Choice("mode", {"avg", "max"}) == "max";
  const Ints bins = {op.Int("output_height", 1), op.Int("output_width", 1)};
  const int64_t samples = op.Int("sampling_ratio", 0);
  Require(bins[0] > 0 && bins[1] > 0 && samples >= 0,
          "its output is empty or its sampling_ratio is negative");
  const Value corners = Cast(op[1], kF32) * op.Float("spatial_scale", 1) - (is_centred ? 0.5 : 0);
  const Value start = GatherAt(corners, {1, 0}, 1);
  const Value sides = GatherAt(corners, {3, 2}, 1) - start;
  const Value bin = (is_centred ? sides : Clamp(sides, 1, INFINITY)) /
                    Constant(op.graph(), Tensor::Vector(kF32, bins));
  const Regions regions = {ChannelsLast(op[0]), Reshape(Cast(op[2], kI32), {start.dim(0)}), start,
                           bin};
  return ChannelsFirst(samples == 0
                           ? PoolRegionsAdaptively(regions, ToDims(bins), takes_max)
                           : PoolRegions(regions, ToDims(bins), {samples, samples}, takes_max));
}

// The largest of each bin along the first axis of `x`, which moves behind the second.
Value MaxOfBins(Value x, Value first, Value last, int64_t bins) {
  Graph& graph = x.graph();
  const Value width = Max(last - first + 1, Scalar(first, 1)) / static_cast<double>(bins);
  const Value bin = Iota(graph, kF32, bins, 0, 4);
  const Value position = Iota(graph, kF32, x.dim(0), 1, 4) - first;
  const Value is_inside = And(LessEqual(Floor(bin * width), position),
                              Less(position, Build(ops::kCeil, {(bin + 1) * width})));
  const Value largest =
      Reduce(ops::kReduceMax, Select(is_inside, x, Scalar(x, Lowest(kF32))), {1}, false);
  const Value is_filled = Reduce(ops::kAny, is_inside, {1}, false);
  return Transpose(Select(is_filled, largest, Scalar(x, 0)), {1, 0, 2});
}

// The regions take turns, since each compares all pixels with all its bins.
Value MaxRoiPool(Operation& op) {
  const Ints bins = op.IntList("pooled_shape");
  Require(op[0].rank() == 4 && op[1].rank() == 2 && bins.size() == 2 && bins[0] > 0 && bins[1] > 0,
          "it takes images, regions, a height and a width");
  const Value images = ChannelsLast(Cast(op[0], kF32));
  const Values columns = Split(Cast(op[1], kF32), 1, {1, 4});
  const Value scaled = columns[1] * op.Float("spatial_scale", 1);
  const auto pool = [&](Graph& body, const Values& row) {
    const Values corners = Unstack(row[1], 0, 4);
    const Value rows =
        MaxOfBins(RowAt(body.Capture(images), row[0]), corners[1], corners[3], bins[0]);
    return Values{MaxOfBins(rows, corners[0], corners[2], bins[1])};
  };
  const Values regions = {Cast(columns[0], kI32), Sign(scaled) * Floor(Abs(scaled) + 0.5)};
  return Cast(ChannelsFirst(Scan(op.graph(), scaled.dim(0), {}, regions, pool)[0]), op[0].dtype());
}

// Each group of offsets samples its channels as an image of their own.
Value DeformConv(Operation& op) {
  const Value x = op[0];
  const Value weights = op[1];
  const int64_t rank = x.rank() - 2;
  const Window window = FilterWindow(op);
  const int64_t groups = op.Int("group", 1);
  const int64_t shifts = op.Int("offset_group", 1);
  Require(groups > 0 && shifts > 0 && op[2].rank() == x.rank(),
          "its groups or its offsets do not fit its input");
  const Dim batch = x.dim(0);
  const Dims kernel = weights.shape().Sub(2);
  const Dims outputs = Range(rank).Map(
      [&](int64_t i) { return Unify(window[i].OutputSize(x.dim(i + 2)), op[2].dim(i + 2)); });
  const Dims samples = {batch * shifts, Product(kernel), Product(outputs)};
  const Values offsets = Unstack(Reshape(Cast(op[2], kF32), samples.Inserting(2, rank)), 2, rank);
  const List<Taps> taps = Range(rank).Map([&](int64_t axis) {
    const auto steps = [&](const Dims& sizes, int64_t step) {
      return Flatten(Broadcast(Iota(op.graph(), kF32, sizes[axis], axis, rank), sizes)) *
             static_cast<double>(step);
    };
    const Value regular = Unsqueeze(steps(kernel, window[axis].dilation), {1}) +
                          steps(outputs, window[axis].stride) -
                          DimScalar(op.graph(), kF32, window[axis].low);
    return Confined(LinearTaps(offsets[axis] + regular), x.dim(axis + 2), Outside::kZeros);
  });
  const Dim channels = FloorDiv(x.dim(1), shifts);
  const Value images = ChannelsLast(Reshape(x, x.shape().With(0, samples[0]).With(1, channels)));
  Value patches = Interpolate(images, Iota(op.graph(), kI32, samples[0], 0, 3), taps);
  if (op.Optional(4)) patches = patches * Reshape(op[4], samples + Dims{1});
  const Dim depth = weights.dim(1) * samples[1];
  const Value product = MatMul(Reshape(weights, {groups, FloorDiv(weights.dim(0), groups), depth}),
                               Reshape(ChannelsFirst(patches), {batch, groups, depth, samples[2]}));
  const Value y = Reshape(product, Dims{batch, weights.dim(0)} + outputs);
  return op.Optional(3) ? y + AlongAxis(op[3], 1, y.rank()) : y;
}

Value NonMaxSuppression(Operation& op) {
  Value boxes = op[0];
  if (op.Flag("center_point_box")) {
    const Values parts = Split(boxes, 2, {2, 2});
    boxes = Concat({parts[0] - parts[1] * 0.5, parts[0] + parts[1] * 0.5}, 2);
  }
  const auto operand = [&](int64_t index, DType dtype, double fallback) {
    return op.Optional(index) ? op[index] : Filled(op.graph(), {dtype, {}}, fallback);
  };
  const Survivors kept =
      SuppressPerClass(Unsqueeze(boxes, {1}), op[1],
                       {operand(2, kI32, 0), operand(3, kF32, 0), operand(4, kF32, -INFINITY)});
  const Value places = Where(kept.Mask());
  const Value indices = Cast(GatherNd(kept.indices, places), kI64);
  return Concat({SliceAxis(places, 1, 0, 2), Unsqueeze(indices, {1})}, 1);
}

}  // namespace

List<OpRow> VisionOps() {
  return {
      {"GridSample", GridSample}, {"AffineGrid", AffineGrid},
      {"RoiAlign", RoiAlign},     {"MaxRoiPool", MaxRoiPool},
      {"DeformConv", DeformConv}, {"NonMaxSuppression", NonMaxSuppression},
  };
}

}  // namespace liteconv::onnx
