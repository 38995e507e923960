// Colours, morphology and projective transforms of channels-last images.
#include <cmath>

#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/windows.h"
#include "ir/builders/sampling.h"
#include "ir/builders/slices.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// Each has a last axis of size 1.
struct Colours {
  // In turns, from 0 to 1.
  Value hue;
  // The largest of the three channels, and how far below it the smallest is.
  Value value, chroma;

  Value Saturation() const {
    const Value is_lit = Greater(value, Scalar(value, 0));
    return Select(is_lit, chroma / Select(is_lit, value, Scalar(value, 1)), Scalar(value, 0));
  }

  // Each channel falls from `value` by up to `chroma` as the hue turns away from it.
  Value ToRgb() const {
    const auto each = [&](const List<double>& numbers) {
      return Constant(hue.graph(), Tensor::Of(hue.dtype(), {3}, numbers));
    };
    const Value distance = Abs(hue * 6 - each({3, 2, 4}));
    return value - chroma * Clamp(distance * each({-1, 1, 1}) + each({2, -1, -1}), 0, 1);
  }
};

Values ThreeChannels(Value image) {
  Require(IsFloat(image.dtype()) && image.rank() > 0 && MayEqual(image.dim(-1), 3),
          "it takes three channels of floats");
  return Split(image, image.rank() - 1, {1, 1, 1});
}

Colours ColoursOf(Value image) {
  const Values rgb = ThreeChannels(image);
  const Value value = Max(Max(rgb[0], rgb[1]), rgb[2]);
  const Value chroma = value - Min(Min(rgb[0], rgb[1]), rgb[2]);
  const Value sixths = Select(
      Equal(rgb[0], value), rgb[1] - rgb[2],
      Select(Equal(rgb[1], value), rgb[2] - rgb[0] + chroma * 2, rgb[0] - rgb[1] + chroma * 4));
  const Value zero = Scalar(image, 0);
  const Value hue = sixths / Select(Greater(chroma, zero), chroma * 6, Scalar(image, 1));
  return {Select(Less(hue, zero), hue + 1, hue), value, chroma};
}

Value ToHsv(Value image) {
  const Colours colours = ColoursOf(image);
  return Concat({colours.hue, colours.Saturation(), colours.value}, -1);
}

Value FromHsv(Value image) {
  const Values hsv = ThreeChannels(image);
  return Colours{hsv[0], hsv[2], hsv[1] * hsv[2]}.ToRgb();
}

Value TurnHue(Value image, Value turns) {
  Colours colours = ColoursOf(image);
  const Value hue = colours.hue + Cast(turns, image.dtype());
  colours.hue = hue - Floor(hue);
  return colours.ToRgb();
}

Value ScaleSaturation(Value image, Value factor) {
  Colours colours = ColoursOf(image);
  colours.chroma = Clamp(colours.Saturation() * Cast(factor, image.dtype()), 0, 1) * colours.value;
  return colours.ToRgb();
}

Value ScaleContrast(Value image, Value factor) {
  const Value mean = Mean(image, {-3, -2});
  return (image - mean) * Cast(factor, image.dtype()) + mean;
}

Value Dilate(Operation& op) {
  const Value filter = op[1];
  Require(op[0].rank() == 4 && filter.rank() == 3 && IsFloat(filter.dtype()),
          "it takes a batch of float images, and a filter for each channel");
  const Ints sizes = Ints{1} + Sizes(filter.shape().Sub(0, 2)) + Ints{1};
  const Window window =
      Padded(op, MakeWindow(sizes, op.IntList("strides"), op.IntList("rates")), op[0].shape());
  if (const std::optional<double> flat = SplatOf(filter)) return MaxPool(op[0], window) + *flat;
  const Value padded = PadFor(op[0], window, LowestScalar(filter));
  const List<Dims> offsets = TapOffsets(window);
  const Value heights = Reshape(filter, {offsets.size(), filter.dim(2)});
  return Chained(ops::kMax, Range(offsets.size()).Map([&](int64_t i) {
    return UnderTap(padded, window, offsets[i]) + SliceAxis(heights, 0, i, 1);
  }));
}

// Where a position outside an axis reads, in the order in which ProjectImages() lists them.
enum class Border { kConstant, kReflect, kWrap, kNearest };

Value MovedInside(Value position, Value length, Border border) {
  if (border == Border::kConstant) return position;
  const Value last = length - 1;
  if (border == Border::kReflect) {
    const Value folded = position - Floor(position / (length * 2)) * (length * 2);
    position = Select(Less(folded, length), folded, length + last - folded);
  } else if (border == Border::kWrap) {
    // TensorFlow counts the turns by the last position, but goes back by the length.
    const Value turns = Floor(Abs(position) / Max(last, Scalar(last, 1)));
    position = Select(Less(position, Scalar(last, 0)), position + length * (turns + 1),
                      Select(Greater(position, last), position - length * turns, position));
  }
  return Min(Relu(position), last);
}

Value ProjectImages(Operation& op) {
  const Dims sizes = AsSizes(op[2]);
  Require(op[0].rank() == 4 && op[1].rank() == 2 && sizes.size() == 2,
          "it takes images, transforms, a height and a width");
  Graph& graph = op.graph();
  const bool is_nearest = op.Choice("interpolation", {"BILINEAR", "NEAREST"}) == 1;
  const auto border = Border(op.Choice("fill_mode", {"CONSTANT", "REFLECT", "WRAP", "NEAREST"}));
  const Values terms = SplitEvenly(Unsqueeze(op[1], {1}), 2, 8);
  const auto across = [&](int64_t first) {
    return terms[first] * Iota(graph, DType::kF32, sizes[1], 2, 3) +
           terms[first + 1] * Iota(graph, DType::kF32, sizes[0], 1, 3);
  };
  const Value depth = across(6) + 1;
  const Value is_seen = NotEqual(depth, Scalar(depth, 0));
  Value covered = Cast(is_seen, DType::kF32);
  const List<Taps> taps = Range(2).Map([&](int64_t axis) {
    const int64_t first = 3 * (1 - axis);
    const Value source =
        (across(first) + terms[first + 2]) / Select(is_seen, depth, Scalar(depth, 1));
    const Value at =
        MovedInside(source, DimScalar(graph, DType::kF32, op[0].dim(axis + 1)), border);
    Taps around =
        Confined(is_nearest ? NearestTap(Sign(at) * Floor(Abs(at) + 0.5)) : LinearTaps(at),
                 op[0].dim(axis + 1), Outside::kZeros);
    covered = covered * Chained(ops::kAdd, around.Map([](const Tap& tap) { return tap.weight; }));
    return around;
  });
  const Value pixels =
      Interpolate(Cast(op[0], DType::kF32), Iota(graph, DType::kI32, op[0].dim(0), 0, 3), taps);
  const Value fill = op.operands().size() > 3 ? op[3] : Scalar(pixels, 0);
  Require(std::isfinite(SplatOf(fill).value_or(0)), "its fill value is not finite");
  return Cast(Select(Unsqueeze(is_seen, {3}), pixels + fill * Unsqueeze(1 - covered, {3}), fill),
              op[0].dtype());
}

}  // namespace

List<OpRow> ImageOps() {
  return {
      {"RGBToHSV", Unary(ToHsv)},
      {"HSVToRGB", Unary(FromHsv)},
      {"AdjustHue", Binary(TurnHue)},
      {"AdjustSaturation", Binary(ScaleSaturation)},
      {"AdjustContrastv2", Binary(ScaleContrast)},
      {"Dilation2D", Dilate, "of floats"},
      {"ImageProjectiveTransformV2", ProjectImages},
      {"ImageProjectiveTransformV3", ProjectImages, "with a finite fill value"},
  };
}

}  // namespace liteconv::tensorflow
