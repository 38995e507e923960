// Resize and Upsample. The runtime's kernels serve where they sample the same positions.
#include <cmath>

#include "converter/onnx/ops/op_table.h"
#include "converter/onnx/ops/resampling.h"
#include "converter/source/import_notes.h"
#include "ir/base/limits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/resize.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

bool IsKernelsLinear(const Method& method, const Stretch& stretch, ResizeMode mode) {
  if (!stretch.is_exact) return false;
  if (method.antialias && IsLess(stretch.output, stretch.input) != false) return false;
  if (mode.align_corners) return method.coordinates == "align_corners";
  if (!mode.half_pixel) return method.coordinates == "asymmetric";
  if (method.coordinates == "pytorch_half_pixel") return stretch.output != 1;
  return method.coordinates.starts_with("half_pixel");
}

bool IsKernelsNearest(const Method& method, const Stretch& stretch, ResizeMode mode) {
  if (IsStatic({stretch.input, stretch.output})) {
    const Tensor* positions = NearestPositions(method, stretch).constant();
    return positions != nullptr &&
           positions->values<int64_t>() ==
               NearestSources(stretch.input.size(), stretch.output.size(), mode);
  }
  // At other ratios the kernel's floats now and then round to the other neighbour.
  const Dim factor = FloorDiv(stretch.output, stretch.input);
  const bool repeats = factor.is_static() && stretch.input * factor == stretch.output;
  if (!repeats || !stretch.is_exact || mode.align_corners) return false;
  if (!mode.half_pixel) {
    return method.coordinates == "asymmetric" &&
           (method.rounding == "floor" || method.rounding.empty());
  }
  if (method.coordinates == "tf_half_pixel_for_nn") return method.rounding == "floor";
  return method.coordinates.starts_with("half_pixel") && method.rounding.starts_with("round");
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
    if (is_linear && method.coordinates == "pytorch_half_pixel") {
      // A single output copies the first element, where the kernel would sample the centre.
      for (const Stretch& each : stretches) {
        x = SliceAxis(x, each.axis, 0, 1 + (each.input - 1) * Min(each.output - 1, 1));
      }
    }
    return Resize(is_linear ? ops::kResizeLinear : ops::kResizeNearest, x, shape, mode);
  }
  return {};
}

// ONNX Runtime copies its input if the scales change no size, however far from 1 they are.
List<Stretch> IdleIfNoSizeChanges(List<Stretch> stretches) {
  const auto is_exact = [](const Stretch& each) { return each.is_exact; };
  if (stretches.All(is_exact)) return stretches;
  Graph& graph = stretches[0].scale.graph();
  Dim change = 0;
  for (const Stretch& each : stretches) {
    change = change + Max(each.output - each.input, each.input - each.output);
  }
  if (change == 0) return {};
  if (change.lowest() > 0) return stretches;
  const Value is_idle =
      Equal(DimScalar(graph, DType::kI32, change), DimScalar(graph, DType::kI32, 0));
  for (Stretch& each : stretches) each.scale = Select(is_idle, Scalar(each.scale, 1), each.scale);
  return stretches;
}

Value Resample(Value x, const Method& method, const List<Stretch>& all) {
  Require(method.mode == "nearest" || IsFloat(x.dtype()), "only floats can be interpolated");
  Require(!x.shape().Contains(0), "its input is empty");
  List<Stretch> stretches = all.Filter([&](const Stretch& each) {
    const bool is_cropped = method.crops() && (SplatOf(each.start) != 0 || SplatOf(each.end) != 1);
    return each.input != each.output || !each.is_exact || is_cropped;
  });
  if (!method.crops()) stretches = IdleIfNoSizeChanges(stretches);
  for (Stretch& stretch : stretches) {
    Require(stretch.output.highest() > 0, "its result is empty");
    if (stretch.is_exact || (method.coordinates != "align_corners" && !method.crops())) continue;
    Require(!method.crops() && !method.antialias, "runtimes disagree on ", method.coordinates,
            " when a scale makes no whole size of ", stretch.input,
            Advice("export with sizes instead of scales"));
    WarnOfNode(
        x.graph(),
        Diagnostic::Of({Code::kAmbiguousOp,
                        "aligns the corners of its rounded size, as PyTorch and ONNX Runtime "
                        "do and ONNX's specification does not",
                        Advice("export with sizes instead of scales to leave no doubt")}));
    stretch.scale = DimScalar(x.graph(), DType::kF32, stretch.output) /
                    DimScalar(x.graph(), DType::kF32, stretch.input);
    stretch.is_exact = true;
  }
  if (const Value resized = ResizeByKernel(x, method, stretches)) return resized;
  for (const Stretch& stretch : stretches) x = ResampleAxis(x, method, stretch);
  if (!method.crops()) return x;
  for (const Stretch& stretch : stretches) x = Extrapolate(x, method, stretch);
  return x;
}

// The elements of a vector as f32 scalars. Where it is joined from parts, the constant ones stay
// so.
Values Numbers(Value vector) {
  const Node* joined = vector.DefinedBy(ops::kConcat);
  Values numbers;
  for (const Value part : joined != nullptr ? joined->operands() : Values{vector}) {
    Require(part.rank() == 1 && part.dim(0).size() <= 2 * limits::kRank, "its scales or roi hold ",
            part.type());
    for (const int64_t i : Range(part.dim(0).size())) {
      numbers.push_back(Cast(Reshape(SliceAxis(part, 0, i, 1), {}), DType::kF32));
    }
  }
  return numbers;
}

Stretch Scaled(Value x, int64_t axis, Value scale, double rounding = 0) {
  const Dim input = x.dim(axis);
  if (const std::optional<double> known = SplatOf(scale)) {
    Require(*known > 0 && *known < INT32_MAX, "a scale is ", *known);
    const auto whole = static_cast<int64_t>(*known);
    if (*known == std::floor(*known)) return {axis, input, input * whole, scale};
  }
  const Value length = DimScalar(x.graph(), DType::kF32, input) * scale;
  const std::optional<double> known = SplatOf(length);
  Require(known < INT32_MAX, "its result is too large");
  const Dim output = AsSizes(Cast(length + rounding, DType::kI64))[0];
  return {axis, input, output, scale, known && *known == std::floor(*known)};
}

List<Stretch> ByScales(Value x, const Ints& axes, Value vector) {
  const Values scales = Numbers(vector);
  Require(scales.size() == axes.size(), "its scales do not fit its axes");
  return Range(axes.size()).Map([&](int64_t i) { return Scaled(x, axes[i], scales[i]); });
}

List<Stretch> BySizes(Value x, const Ints& axes, const Dims& sizes, std::string_view policy) {
  Require(sizes.size() == axes.size() && !axes.empty(), "its sizes do not fit its axes");
  const auto real = [&](Dim size) { return DimScalar(x.graph(), DType::kF32, size); };
  List<Stretch> stretches = Range(axes.size()).Map([&](int64_t i) {
    return Stretch{axes[i], x.dim(axes[i]), sizes[i], real(sizes[i]) / real(x.dim(axes[i]))};
  });
  if (policy == "stretch") return stretches;
  Value scale = stretches[0].scale;
  for (const Stretch& other : stretches.Sub(1)) {
    scale = policy == "not_larger" ? Min(scale, other.scale) : Max(scale, other.scale);
  }
  return axes.Map([&](int64_t axis) { return Scaled(x, axis, scale, 0.5); });
}

Value Upsample(Operation& op) {
  const Value scales = op.AttributeOrOperand("scales", 1);
  if (!scales) Refuse("it has no scales");
  return Resample(op[0], {op.Choice("mode", {"nearest", "linear"})},
                  ByScales(op[0], Range(op[0].rank()), scales));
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
  List<Stretch> stretches =
      has_sizes ? BySizes(x, axes, AsSizes(op[3]), policy) : ByScales(x, axes, op[2]);
  if (method.crops()) {
    const Values region = Numbers(op[1]);
    Require(region.size() == 2 * axes.size(), "its roi does not fit its axes");
    for (int64_t i = 0; i < axes.size(); ++i) {
      stretches[i].start = region[i];
      stretches[i].end = region[axes.size() + i];
    }
  }
  return Resample(x, method, stretches);
}

}  // namespace

List<OpRow> ResizeOps() {
  return {
      {"Resize", ResizeAnyMode, "tf_crop_and_resize needs scales that give whole sizes"},
      {"Upsample", Upsample},
  };
}

}  // namespace liteconv::onnx
