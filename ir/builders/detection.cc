#include "ir/builders/detection.h"

#include <cfloat>
#include <cmath>

#include "ir/base/limits.h"
#include "ir/builders/suppression.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"

namespace liteconv {
namespace {

class Detector {
 public:
  Detector(Value boxes, Value scores, const DetectionOptions& options)
      : graph_(scores.graph()),
        options_(options),
        most_(Count("max_detections")),
        boxes_(boxes),
        scores_(scores) {}

  Detector(Value encodings, Value scores, Value anchors, const DetectionOptions& options)
      : Detector({}, scores, options) {
    const int64_t classes = Count("num_classes");
    Require(encodings.rank() == 3 && scores.rank() == 3 && anchors.rank() == 2 &&
                MayEqual(scores.dim(0), 1) && Dims{0, 1}.Contains(scores.dim(2) - classes),
            "it takes the boxes and the scores of one image, and anchors");
    // A first class that is too many is the background.
    scores_ = SliceAxis(Squeeze(scores, {0}), 1, scores.dim(2) - classes, classes);
    boxes_ = Decoded(Squeeze(encodings, {0}), anchors);
  }

  Values Run() const {
    const int64_t per_box = Count("max_classes_per_detection");
    const bool is_regular = options_("use_regular_nms").value_or(0) != 0;
    const Found found = is_regular ? BestOfEachClass() : BestOfAnyClass(per_box);
    // [boxes, classes of each, ...] becomes [1, places, ...].
    const auto listed = [&](Value x) {
      const Dims shape = x.shape().With(1, found.scores.dim(1));
      const Value is_found = Less(Iota(graph_, DType::kI32, x.dim(0), 0, x.rank()), found.count);
      const Value kept = Broadcast(Select(is_found, x, Scalar(x, 0)), shape);
      const Dims none(x.rank(), 0);
      const Dims room = is_regular ? none.With(0, most_ * per_box - shape[0])
                                   : none.With(0, most_ - shape[0]).With(1, per_box - shape[1]);
      return Reshape(Pad(kept, none, room), Dims{1, most_ * per_box} + shape.Sub(2));
    };
    return {listed(Unsqueeze(Gather(boxes_, found.boxes, 0), {1})),
            listed(Cast(found.classes, DType::kF32)), listed(found.scores),
            Reshape(Cast(found.count, DType::kF32), {1})};
  }

 private:
  // Best first: the indices of boxes, a row of classes and of scores for each, and how many count.
  struct Found {
    Value boxes, classes, scores, count;
  };

  double Number(const char* name) const {
    const std::optional<double> value = options_(name);
    Require(value.has_value(), "it lacks the option ", name);
    return value.value_or(0);
  }

  int64_t Count(const char* name, std::optional<double> fallback = {}) const {
    const double value = fallback ? options_(name).value_or(*fallback) : Number(name);
    Require(value >= 1 && value <= limits::kNodes, "its ", name, " is ", value);
    return static_cast<int64_t>(value);
  }

  Value Decoded(Value encodings, Value anchors) const {
    const auto part = [&](int64_t first, const char* y, const char* x) {
      const Tensor scales = Tensor::Of(DType::kF32, {2}, List<double>{Number(y), Number(x)});
      return SliceAxis(encodings, 1, first, 2) / Constant(graph_, scales);
    };
    const Value sides = SliceAxis(anchors, 1, 2, 2);
    const Value centres = part(0, "y_scale", "x_scale") * sides + SliceAxis(anchors, 1, 0, 2);
    const Value halves = Exp(part(2, "h_scale", "w_scale")) * (sides * 0.5);
    return Concat({centres - halves, centres + halves}, 1);
  }

  // Here a score that equals the threshold passes.
  Suppression Settings(int64_t most) const {
    const auto least = static_cast<float>(Number("nms_score_threshold"));
    return {DimScalar(graph_, DType::kI32, most), Scalar(scores_, Number("nms_iou_threshold")),
            Scalar(scores_, least == 0 ? -FLT_MIN : std::nextafter(least, -INFINITY))};
  }

  Found BestOfAnyClass(int64_t per_box) const {
    const Survivors kept =
        Suppress(boxes_, Reduce(ops::kReduceMax, scores_, {1}, false), Settings(most_));
    const Values top =
        TopK(Gather(scores_, kept.indices, 0), std::min(per_box, scores_.dim(1).size()));
    return {kept.indices, top[1], top[0], kept.count};
  }

  Found BestOfEachClass() const {
    const Value scores = Unsqueeze(Transpose(scores_, {1, 0}), {0});
    const Survivors kept = SuppressPerClass(Unsqueeze(boxes_, {0, 1}), scores,
                                            Settings(Count("detections_per_class", 100)));
    const Value candidates =
        Flatten(Select(kept.Mask(), Gather(scores, kept.indices, 2, 2), Scalar(scores, -INFINITY)));
    const Values top = TopK(candidates, std::min(most_, candidates.dim(0).size()));
    const Value classes = FloorDiv(top[1], DimScalar(graph_, DType::kI32, kept.indices.dim(2)));
    return {Gather(Flatten(kept.indices), top[1], 0), Unsqueeze(classes, {1}),
            Unsqueeze(top[0], {1}),
            Min(Sum(kept.count, {0, 1}, false), DimScalar(graph_, DType::kI32, most_))};
  }

  Graph& graph_;
  const DetectionOptions& options_;
  int64_t most_;
  Value boxes_, scores_;
};

}  // namespace

Values Detections(Value encodings, Value scores, Value anchors, const DetectionOptions& options) {
  return Detector(encodings, scores, anchors, options).Run();
}

Values DetectionsAmong(Value boxes, Value scores, const DetectionOptions& options) {
  return Detector(boxes, scores, options).Run();
}

}  // namespace liteconv
