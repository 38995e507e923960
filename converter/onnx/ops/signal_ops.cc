// Fourier transforms, windows and mel filters. A last axis holds the parts of complex numbers.
#include <cmath>
#include <numbers>

#include "converter/onnx/ops/op_table.h"
#include "ir/builders/fourier.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

using enum Transform;

Value Dft(Operation& op) {
  const Complex x = FromPairs(op[0]);
  const int64_t given = op.opset() < 20  ? op.Int("axis", 1)
                        : op.Optional(2) ? op.DimAt(2, "axis").size()
                                         : -2;
  const int64_t axis = NormalizeAxis(given, op[0].rank());
  const bool is_inverse = op.Flag("inverse");
  const Transform transform =
      op.Flag("onesided") ? (is_inverse ? kFromHalf : kToHalf) : (is_inverse ? kInverse : kForward);
  const Dim size = x.real.dim(axis);
  const Dim length = op.Optional(1)           ? op.DimAt(1, "dft_length")
                     : transform == kFromHalf ? 2 * (size - 1)
                                              : size;
  const Complex z = Fourier(transform, x, {axis}, {length.size()});
  return transform == kFromHalf ? Unsqueeze(z.real, {z.real.rank()}) : ToPairs(z);
}

Value Stft(Operation& op) {
  Require(op[0].rank() == 2 || op[0].rank() == 3, "its signal is not [batch, samples, 1 or 2]");
  const Complex signal = op[0].rank() == 2 ? Complex{op[0]} : FromPairs(op[0]);
  const Value window = op.Optional(2);
  Require(window || op.Optional(3), "it has neither a window nor a frame_length");
  const int64_t length = (op.Optional(3) ? op.DimAt(3, "frame_length") : window.dim(0)).size();
  Require(!window || window.shape() == Dims{length}, "its window is not as long as a frame");
  const int64_t step = op.DimAt(1, "frame_step").size();
  const Complex frames = signal.Map([&](Value part) {
    return window ? Frames(part, length, step) * window : Frames(part, length, step);
  });
  return ToPairs(Fourier(op.Flag("onesided", true) ? kToHalf : kForward, frames, {2}, {length}));
}

// first - second * cos(t) + third * cos(2 t), over one period.
Value CosineWindow(Operation& op, double first, double second, double third = 0) {
  const Dim size = AsSizes(op[0])[0];
  const Dim period = op.Flag("periodic", true) ? size : size - 1;
  const Value angle = Iota(op.graph(), DType::kF32, size) * (2 * std::numbers::pi) /
                      DimScalar(op.graph(), DType::kF32, period);
  const Value window =
      first - Build(ops::kCos, {angle}) * second + Build(ops::kCos, {angle * 2}) * third;
  return Cast(window, op.ElementType("output_datatype", DType::kF32));
}

Value HammingWindow(Operation& op) {
  if (op.opset() < 29) return CosineWindow(op, 25.0 / 46, 21.0 / 46);
  return CosineWindow(op, op.Float("alpha", 0.54F), op.Float("beta", 0.46F));
}

// Triangles whose corners are whole bins, evenly spaced in log(1 + hertz / 700).
Value MelWeights(Operation& op) {
  constexpr double kKnee = 700;
  const auto number = [&](int64_t i) { return Cast(Reshape(op[i], {}), DType::kF64); };
  const auto mel = [&](Value hertz) { return Log(hertz / kKnee + 1); };
  const Dim filters = AsSizes(op[0])[0];
  const Value step = (mel(number(4)) - mel(number(3))) / (number(0) + 2);
  const Value hertz =
      (Exp(Iota(op.graph(), DType::kF64, filters + 2) * step + mel(number(3))) - 1) * kKnee;
  const Value corners = Cast(Floor(hertz * (number(1) + 1) / number(2)), DType::kF32);
  const auto corner = [&](int64_t first) { return SliceAxis(corners, 0, first, filters); };
  const Value bin = Iota(op.graph(), DType::kF32, FloorDiv(AsSizes(op[1])[0], 2) + 1, 0, 2);
  const Value offset = bin - corner(1);
  const Value side = Select(Less(bin, corner(1)), corner(1) - corner(0), corner(2) - corner(1));
  return Cast(Relu(1 - Abs(offset) / Max(side, Scalar(side, 1))),
              op.ElementType("output_datatype", DType::kF32));
}

}  // namespace

List<OpRow> SignalOps() {
  return {
      {"DFT", Dft, kFourierLimits},
      {"STFT", Stft,
       "a constant frame_step; frames of a fixed length, with no prime factor above 2048"},
      {"HannWindow", [](Operation& op) { return CosineWindow(op, 0.5, 0.5); }},
      {"HammingWindow", HammingWindow},
      {"BlackmanWindow", [](Operation& op) { return CosineWindow(op, 0.42, 0.5, 0.08); }},
      {"MelWeightMatrix", MelWeights},
  };
}

}  // namespace liteconv::onnx
