// Ops on boxes, and on positions in images.
#include <cmath>

#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/detection.h"
#include "ir/builders/sampling.h"
#include "ir/builders/slices.h"
#include "ir/builders/suppression.h"
#include "ir/builders/window_positions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

using enum DType;

Value CropAndResize(Operation& op) {
  const Dims sizes = AsSizes(op[3]);
  Require(op[0].rank() == 4 && op[1].rank() == 2 && op[2].rank() == 1 && sizes.size() == 2,
          "it takes images, boxes, an image number for each, a height and a width");
  Graph& graph = op.graph();
  const bool is_nearest = op.Choice("method", {"bilinear", "nearest"}) == 1;
  const Values corners = SplitEvenly(Unsqueeze(op[1], {1}), 2, 4);
  Value is_inside;
  const List<Taps> taps = Range(2).Map([&](int64_t axis) {
    const Value start = corners[axis];
    const Value end = corners[axis + 2];
    const Value last = DimScalar(graph, kF32, op[0].dim(axis + 1) - 1);
    const Value gaps = DimScalar(graph, kF32, sizes[axis] - 1);
    const Value steps = Iota(graph, kF32, sizes[axis], axis + 1, 3);
    const Value centre = (start + end) * 0.5 * last;
    const Value spread = start * last + steps * ((end - start) * last / Max(gaps, Scalar(gaps, 1)));
    const Value position = sizes[axis] == 1 ? centre
                           : sizes[axis].is_static()
                               ? spread
                               : Select(Equal(gaps, Scalar(gaps, 0)), centre, spread);
    const Value fits = And(LessEqual(Scalar(last, 0), position), LessEqual(position, last));
    is_inside = is_inside ? And(is_inside, fits) : fits;
    return Confined(is_nearest ? NearestTap(Floor(position + 0.5)) : LinearTaps(position),
                    op[0].dim(axis + 1), Outside::kEdge);
  });
  const Value crops = Interpolate(Cast(op[0], kF32), Unsqueeze(op[2], {1, 2}), taps);
  return Select(Unsqueeze(is_inside, {3}), crops,
                Scalar(crops, op.Float("extrapolation_value", 0)));
}

// The indices count through an image with its channels, or through the whole batch.
Values MaxPoolWithArgmax(Operation& op) {
  const Value x = op[0];
  Window window = MakeWindow(op.IntList("ksize"), op.IntList("strides"), Ints(4, 1));
  Require(x.rank() == 4 && window[0].is_trivial() && window[3].is_trivial(),
          "it pools the height and the width of a batch of images");
  if (op.Choice("padding", {"VALID", "SAME"}) == 1) {
    for (const int64_t axis : {1, 2}) window[axis] = window[axis].Same(x.dim(axis));
  }
  const Dims strides = StridesOf(x.shape());
  Value indices = ChannelsLast(ArgMaxPool(ChannelsFirst(x), window.Sub(1, 3), strides.Sub(1, 3))) +
                  Iota(op.graph(), kI32, x.dim(3));
  if (op.Flag("include_batch_in_index")) {
    indices =
        indices + Iota(op.graph(), kI32, x.dim(0), 0, 4) * DimScalar(op.graph(), kI32, strides[0]);
  }
  return {MaxPool(x, window), Cast(indices, op.ElementType("Targmax", kI64))};
}

Value SuppressAbove(Operation& op, Value overlap, Value score) {
  const Survivors kept = Suppress(op[0], op[1], {op[2], overlap, score});
  return SliceAxis(kept.indices, 0, 0, AsSizes(kept.count)[0]);
}

Value SuppressAnyScore(Operation& op, Value overlap) {
  return SuppressAbove(op, overlap, Scalar(overlap, Lowest(overlap.dtype())));
}

// The indices, the scores and the count.
Values SuppressAndCount(Operation& op, double sigma) {
  Require(sigma >= 0, "its sigma is negative");
  const Suppression settings = {op[2], op[3], op[4]};
  const Survivors kept =
      sigma > 0 ? SuppressSoftly(op[0], op[1], settings, sigma) : Suppress(op[0], op[1], settings);
  const bool pads = op.Flag("pad_to_max_output_size");
  const Dim length = AsSizes(pads ? op[2] : kept.count)[0];
  const auto listed = [&](Value list) {
    if (!pads) return SliceAxis(list, 0, 0, length);
    const Value zeroed = Select(kept.Mask(), list, Scalar(list, 0));
    const Value padded = Pad(zeroed, {0}, {Max(length - list.dim(0), 0)});
    return SliceAxis(padded, 0, 0, length);
  };
  const Value indices = listed(kept.indices);
  // One more score, since an index past the survivors may be of no box.
  const Value scores =
      sigma > 0 ? Cast(kept.scores, op[1].dtype()) : Gather(Pad(op[1], {0}, {1}), kept.indices, 0);
  return {indices, listed(scores), kept.count};
}

Values SuppressV5(Operation& op) {
  return SuppressAndCount(op, RequireConstant(op[5], "sigma").values<double>()[0]);
}

// The best survivors of all classes of each image.
Values CombinedSuppression(Operation& op) {
  Require(op[0].rank() == 4 && op[1].rank() == 3, "its boxes or its scores have the wrong rank");
  Graph& graph = op.graph();
  const Value scores = Transpose(op[1], {0, 2, 1});
  const Survivors kept =
      SuppressPerClass(Transpose(op[0], {0, 2, 1, 3}), scores, {op[2], op[4], op[5]});
  const Dim batch = scores.dim(0);
  const Dim classes = scores.dim(1);
  const Dim room = kept.indices.dim(2);
  Dim length = AsSizes(op[3])[0];
  if (op.Flag("pad_per_class")) length = Min(length, AsSizes(op[2])[0] * classes);
  const auto per_image = [&](Value x) { return Reshape(x, {batch, classes * room}); };
  const Value candidates =
      Select(kept.Mask(), Gather(scores, kept.indices, 2, 2), Scalar(scores, -INFINITY));
  const Dim found = Min(length, classes * room);
  const Values best = Extremes(per_image(candidates), found, true);
  const Value labels = FloorDiv(best[1], DimScalar(graph, kI32, room));
  const Value indices = Gather(per_image(kept.indices), best[1], 1, 1);
  const Dim sets = op[0].dim(2);
  Value boxes = Gather(Reshape(op[0], {batch, op[0].dim(1) * sets, 4}),
                       sets == 1 ? indices : indices * DimScalar(graph, kI32, sets) + labels, 1, 1);
  if (op.Flag("clip_boxes", true)) boxes = Clamp(boxes, 0, 1);
  const Value count = Min(Sum(kept.count, {1}, false), DimScalar(graph, kI32, length));
  const Value mask = Survivors{indices, count}.Mask();
  const auto padded = [&](Value x) {
    const Dims none(x.rank(), 0);
    return Pad(Select(x.rank() == 2 ? mask : Unsqueeze(mask, {2}), x, Scalar(x, 0)), none,
               none.With(1, length - found));
  };
  return {padded(boxes), padded(best[0]), padded(Cast(labels, kF32)), count};
}

Values PostProcessDetections(Operation& op) {
  op.Ignore({"detections_per_class"});
  return Detections(op[0], op[1], op[2], [&](const char* name) { return op.Number(name); });
}

}  // namespace

List<OpRow> VisionOps() {
  return {
      {"TFLite_Detection_PostProcess",
       {.outputs = {"boxes", "classes", "scores", "count"}},
       PostProcessDetections},
      {"CropAndResize", CropAndResize},
      {"MaxPoolWithArgmax", {.outputs = {"output", "argmax"}}, MaxPoolWithArgmax},
      {"NonMaxSuppression",
       [](Operation& op) {
         return SuppressAnyScore(op, Scalar(op[0], op.Float("iou_threshold", 0.5F)));
       }},
      {"NonMaxSuppressionV2", [](Operation& op) { return SuppressAnyScore(op, op[3]); }},
      {"NonMaxSuppressionV3", [](Operation& op) { return SuppressAbove(op, op[3], op[4]); }},
      {"NonMaxSuppressionV4",
       {.outputs = {"selected_indices", "valid_outputs"}},
       [](Operation& op) { return SuppressAndCount(op, 0).Removing(1); }},
      {"NonMaxSuppressionV5",
       {.outputs = {"selected_indices", "selected_scores", "valid_outputs"}},
       SuppressV5,
       "constant sigma; if it is positive, scores must not be negative"},
      {"CombinedNonMaxSuppression",
       {.outputs = {"nmsed_boxes", "nmsed_scores", "nmsed_classes", "valid_detections"}},
       CombinedSuppression,
       "equal scores are in order of class and box"},
  };
}

}  // namespace liteconv::tensorflow
