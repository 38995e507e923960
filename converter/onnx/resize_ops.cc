// Resize and Upsample. The runtime's kernels serve where they sample the same positions; otherwise
// each axis is a gather, or a product with constant weights.
#include <cmath>

#include "converter/onnx/op_table.h"
#include "ir/axes.h"
#include "ir/limits.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/resize.h"

namespace liteconv::onnx {
namespace {

struct Method {
  std::string_view mode;
  std::string_view coordinates = "asymmetric";
  // Empty for the rule of the oldest opsets: up when shrinking, and down when growing.
  std::string_view rounding;
  bool antialias = false;
  bool exclude_outside = false;
  double cubic_coefficient = 0;
  double extrapolation = 0;

  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

// An axis that changes.
struct Stretch {
  int64_t axis;
  Dim input, output;
  // Absent where it is output / input exactly.
  std::optional<float> given_scale;
  // The region of interest, as fractions.
  float start = 0, end = 1;

  float scale() const {
    return given_scale.value_or(static_cast<float>(output.size()) /
                                static_cast<float>(input.size()));
  }
  bool is_static() const { return input.is_static() && output.is_static(); }
};

// Where output position `index` lies in the input. In float, like ONNX Runtime, whose rounding
// decides between two neighbours.
float SourceOf(const Method& method, const Stretch& stretch, int64_t index) {
  const auto i = static_cast<float>(index);
  const auto input = static_cast<float>(stretch.input.size());
  const auto output = static_cast<float>(stretch.output.size());
  const float scale = stretch.scale();
  const std::string_view coordinates = method.coordinates;
  if (coordinates == "asymmetric") return i / scale;
  if (coordinates == "tf_half_pixel_for_nn") return (i + 0.5F) / scale;
  if (coordinates == "align_corners") return output == 1 ? 0 : i * (input - 1) / (output - 1);
  if (method.crops()) {
    if (output == 1) return (stretch.start + stretch.end) * (input - 1) / 2;
    return stretch.start * (input - 1) +
           i * (stretch.end - stretch.start) * (input - 1) / (output - 1);
  }
  if (coordinates == "pytorch_half_pixel" && output == 1) return 0;
  const bool is_centred = coordinates == "half_pixel_symmetric" && stretch.given_scale;
  return (is_centred ? (input - output / scale) / 2 : 0) + (i + 0.5F) / scale - 0.5F;
}

List<double> Sources(const Method& method, const Stretch& stretch) {
  Require(stretch.output.size() <= limits::kFoldedElements, "its result is too large");
  return Range(stretch.output.size()).Map([&](int64_t i) -> double {
    const float source = SourceOf(method, stretch, i);
    Require(std::abs(source) < static_cast<float>(INT32_MAX), "it samples at ", source);
    return source;
  });
}

Ints Nearest(const Method& method, const Stretch& stretch) {
  // ONNX Runtime takes a position this near to the middle for a tie.
  constexpr double kTie = 1e-6;
  std::string_view rounding = method.rounding;
  if (rounding.empty()) rounding = stretch.scale() < 1 ? "ceil" : "floor";
  return Sources(method, stretch).Map([&](double x) {
    const double rounded = rounding == "floor"               ? std::floor(x)
                           : rounding == "ceil"              ? std::ceil(x)
                           : rounding == "round_prefer_ceil" ? std::floor(x + 0.5 + kTie)
                                                             : std::ceil(x - 0.5 - kTie);
    return std::clamp<int64_t>(static_cast<int64_t>(rounded), 0, stretch.input.size() - 1);
  });
}

double Filter(const Method& method, double distance) {
  const double d = std::abs(distance);
  if (method.mode == "linear") return std::max(1 - d, 0.0);
  const double a = method.cubic_coefficient;
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

// [output, input]
Tensor Weights(const Method& method, const Stretch& stretch) {
  const int64_t input = stretch.input.size();
  const List<double> sources = Sources(method, stretch);
  Require(ElementCount({sources.size(), input}) <= limits::kFoldedElements * 4,
          "the runtime has no kernel for it, and its axes are too long to spell it out");
  const double narrowing = method.antialias ? std::min(stretch.scale(), 1.0F) : 1;
  const auto reach = static_cast<int64_t>(2 / narrowing) + 2;
  List<double> weights;
  for (const double source : sources) {
    List<double> row(input);
    double total = 0;
    const auto centre = static_cast<int64_t>(source);
    for (int64_t tap = centre - reach; tap <= centre + reach; ++tap) {
      const int64_t inside = std::clamp<int64_t>(tap, 0, input - 1);
      if (method.exclude_outside && inside != tap) continue;
      const double weight = Filter(method, (static_cast<double>(tap) - source) * narrowing);
      row[inside] += weight;
      total += weight;
    }
    for (const double weight : row) weights.push_back(total == 0 ? 0 : weight / total);
  }
  return Tensor::Of(DType::kF32, {sources.size(), input}, weights);
}

bool IsKernelsLinear(const Method& method, const Stretch& stretch, ResizeMode mode) {
  if (stretch.given_scale) return false;
  if (method.antialias && IsLess(stretch.output, stretch.input) != false) return false;
  if (mode.align_corners) return method.coordinates == "align_corners";
  if (!mode.half_pixel) return method.coordinates == "asymmetric";
  if (method.coordinates == "pytorch_half_pixel") return stretch.output != 1;
  return method.coordinates.starts_with("half_pixel");
}

bool IsKernelsNearest(const Method& method, const Stretch& stretch, ResizeMode mode) {
  if (stretch.is_static()) {
    return Nearest(method, stretch) ==
           NearestSources(stretch.input.size(), stretch.output.size(), mode);
  }
  if (stretch.given_scale || mode.align_corners) return false;
  const Dim factor = FloorDiv(stretch.output, stretch.input);
  const bool repeats = factor.is_static() && stretch.input * factor == stretch.output;
  if (!mode.half_pixel) {
    return method.coordinates == "asymmetric" &&
           (method.rounding == "floor" || (method.rounding.empty() && repeats));
  }
  if (method.coordinates == "tf_half_pixel_for_nn") return method.rounding == "floor";
  return method.coordinates.starts_with("half_pixel") &&
         (method.rounding == "round_prefer_ceil" ||
          (method.rounding == "round_prefer_floor" && repeats));
}

// No value if no kernel fits.
Value ResizeByKernel(Value x, const Method& method, const List<Stretch>& stretches) {
  if (method.mode == "cubic" || method.crops()) return {};
  const bool is_linear = method.mode == "linear";
  Dims shape = x.shape();
  for (const Stretch& stretch : stretches) shape[stretch.axis] = stretch.output;
  for (const ResizeMode mode : {ResizeMode{}, {.half_pixel = true}, {.align_corners = true}}) {
    const auto fits = [&](const Stretch& stretch) {
      return (is_linear ? IsKernelsLinear : IsKernelsNearest)(method, stretch, mode);
    };
    if (!stretches.All(fits)) continue;
    return Resize(is_linear ? ops::kResizeLinear : ops::kResizeNearest, x, shape, mode);
  }
  return {};
}

Value ResizeAxis(Value x, const Method& method, const Stretch& stretch) {
  if (method.mode == "nearest") return GatherAt(x, Nearest(method, stretch), stretch.axis);
  const Value weights = Cast(Constant(x.graph(), Weights(method, stretch)), x.dtype());
  const Value product = DotGeneral(x, {{}, {stretch.axis}}, weights, {{}, {1}});
  return Transpose(product, MoveAxis(x.rank(), x.rank() - 1, stretch.axis));
}

Value Extrapolate(Value y, const Method& method, const Stretch& stretch) {
  const auto last = static_cast<double>(stretch.input.size() - 1);
  const Ints outside = Sources(method, stretch).Map([&](double source) -> int64_t {
    return source < 0 || source > last ? 1 : 0;
  });
  if (outside.AllAre(0)) return y;
  const Value mask = Constant(y.graph(), Tensor::Vector(DType::kBool, outside));
  return Select(AlongAxis(mask, stretch.axis, y.rank()), Scalar(y, method.extrapolation), y);
}

Value Resample(Value x, const Method& method, const List<Stretch>& all) {
  Require(method.mode == "nearest" || IsFloat(x.dtype()), "only floats can be interpolated");
  Require(!x.shape().Contains(0), "its input is empty");
  List<Stretch> stretches = all.Filter([](const Stretch& each) {
    return each.input != each.output || each.given_scale || each.start != 0 || each.end != 1;
  });
  for (const Stretch& stretch : stretches) {
    Require(stretch.output.highest() > 0, "its result is empty");
    Require(!stretch.given_scale || (method.coordinates != "align_corners" && !method.crops()),
            "runtimes disagree on ", method.coordinates,
            " when a scale gives no whole size; export with sizes instead of scales");
  }
  if (const Value resized = ResizeByKernel(x, method, stretches)) return resized;
  for (const Stretch& stretch : stretches) x = ResizeAxis(x, method, stretch);
  if (!method.crops()) return x;
  for (const Stretch& stretch : stretches) x = Extrapolate(x, method, stretch);
  return x;
}

Stretch Scaled(Value x, int64_t axis, double scale, double rounding = 0) {
  Require(scale > 0 && scale < INT32_MAX, "a scale is ", scale);
  const Dim input = x.dim(axis);
  if (scale == std::floor(scale)) return {axis, input, input * static_cast<int64_t>(scale)};
  const double length = static_cast<float>(input.size()) * static_cast<float>(scale);
  Require(length < INT32_MAX, "its result is too large");
  const auto output = static_cast<int64_t>(length + rounding);
  if (length == static_cast<double>(output)) return {axis, input, output};
  return {axis, input, output, static_cast<float>(scale)};
}

List<Stretch> ByScales(Value x, const Ints& axes, const List<double>& scales) {
  Require(scales.size() == axes.size(), "its scales do not fit its axes");
  return Range(axes.size()).Map([&](int64_t i) { return Scaled(x, axes[i], scales[i]); });
}

List<Stretch> BySizes(Value x, const Ints& axes, const Dims& sizes, std::string_view policy) {
  Require(sizes.size() == axes.size() && !axes.empty(), "its sizes do not fit its axes");
  List<Stretch> stretches = Range(axes.size()).Map([&](int64_t i) {
    return Stretch{axes[i], x.dim(axes[i]), sizes[i]};
  });
  if (policy == "stretch") return stretches;
  const auto [least, most] = std::ranges::minmax(stretches.Map(std::mem_fn(&Stretch::scale)));
  const double scale = policy == "not_larger" ? least : most;
  return axes.Map([&](int64_t axis) { return Scaled(x, axis, scale, 0.5); });
}

Value Upsample(Operation& op) {
  const Value scales = op.AttributeOrOperand("scales", 1);
  if (!scales) Refuse("it has no scales");
  return Resample(
      op[0], {op.Choice("mode", {"nearest", "linear"})},
      ByScales(op[0], Range(op[0].rank()), RequireConstant(scales, "scales").values<double>()));
}

Value ResizeAnyMode(Operation& op) {
  if (op.opset() < 11) return Upsample(op);
  const Method method = {
      op.Choice("mode", {"nearest", "linear", "cubic"}),
      op.Choice("coordinate_transformation_mode",
                {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                 "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
      op.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
      op.Flag("antialias"),
      op.Flag("exclude_outside"),
      op.Float("cubic_coeff_a", -0.75F),
      op.Float("extrapolation_value", 0),
  };
  const Value x = op[0];
  const Ints axes = op.IntList("axes", Range(x.rank())).Map([&](int64_t axis) {
    return NormalizeAxis(axis, x.rank());
  });
  const std::string_view policy =
      op.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const bool has_sizes = op.Optional(3) && !op[3].shape().Contains(0);
  List<Stretch> stretches = has_sizes ? BySizes(x, axes, op.DimsAt(3, "sizes"), policy)
                                      : ByScales(x, axes, op.FloatsAt(2, "scales"));
  if (method.crops()) {
    const List<double> region = op.FloatsAt(1, "roi");
    Require(region.size() == 2 * axes.size(), "its roi does not fit its axes");
    for (int64_t i = 0; i < axes.size(); ++i) {
      stretches[i].start = static_cast<float>(region[i]);
      stretches[i].end = static_cast<float>(region[axes.size() + i]);
    }
  }
  return Resample(x, method, stretches);
}

}  // namespace

List<OpRow> ResizeOps() {
  return {
      {"Resize", ResizeAnyMode, "constant scales; dynamic sizes only for plain nearest and linear"},
      {"Upsample", Upsample, "constant scales"},
  };
}

}  // namespace liteconv::onnx
