// The features that speech models start from, and the decoding that they end in.
#include <bit>
#include <cmath>
#include <numbers>

#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/sparse.h"
#include "ir/base/allowance.h"
#include "ir/builders/fourier.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// [samples, channels] -> [channels, frames, bins], through a periodic Hann window.
Value Spectrogram(Operation& op) {
  constexpr int64_t kLongestWindow = 1 << 20;
  const int64_t length = op.Int("window_size");
  const int64_t step = op.Int("stride");
  Require(op[0].rank() == 2 && length >= 2 && length <= kLongestWindow && step >= 1,
          "it takes samples by channels, a window of 2 or more and a stride");
  const List<double> hann = Range(length).Map([&](int64_t i) {
    return 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) /
                                static_cast<double>(length));
  });
  const Value frames = Frames(Transpose(op[0], {1, 0}), length, step) *
                       Constant(op.graph(), Tensor::Of(DType::kF32, {length}, hann));
  const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(length)));
  const Complex bins = Fourier(Transform::kToHalf, {frames}, {-1}, {padded});
  const Value power = bins.real * bins.real + bins.Imaginary() * bins.Imaginary();
  return op.Flag("magnitude_squared") ? power : Sqrt(power);
}

// [channels, bins] of triangles that are evenly spaced in mels. The rate may be an input.
Value MelFilters(Operation& op, int64_t channels, Dim bins) {
  const double lowest = op.Float("lower_frequency_limit", 20);
  const double highest = op.Float("upper_frequency_limit", 4000);
  Require(lowest >= 0 && highest > lowest, "its frequency limits are not in order");
  constexpr double kKnee = 700;
  const double start = std::log1p(lowest / kKnee);
  const double spacing = (std::log1p(highest / kKnee) - start) / static_cast<double>(channels + 1);
  const Value bin = Iota(op.graph(), DType::kF32, bins);
  const Value width =
      Cast(Reshape(op[1], {}), DType::kF32) / DimScalar(op.graph(), DType::kF32, (bins - 1) * 2);
  const Value place = (Log(bin * width / kKnee + 1) - start) / spacing - 1;
  const Value triangles = Relu(1 - Abs(place - Iota(op.graph(), DType::kF32, channels, 0, 2)));
  // TensorFlow leaves out the bins at the lower limit, and that at 0 Hz in any case.
  return triangles * Cast(Greater(bin, lowest / width + 0.5), DType::kF32);
}

Value Cepstrum(Operation& op) {
  constexpr int64_t kMostChannels = 1 << 12;
  const int64_t channels = op.Int("filterbank_channel_count", 40);
  const int64_t count = op.Int("dct_coefficient_count", 13);
  Require(op[0].rank() == 3 && count >= 1 && count <= channels && channels <= kMostChannels,
          "it takes a spectrogram, and no more coefficients than channels");
  const Value energies = FullyConnected(Sqrt(op[0]), MelFilters(op, channels, op[0].dim(2)));
  Allowance::SpendOnTable(count * channels);
  const auto size = static_cast<double>(channels);
  const List<double> cosines = Range(count * channels).Map([&](int64_t i) {
    const int64_t coefficient = i / channels;
    const double turns =
        static_cast<double>(coefficient) * (static_cast<double>(i % channels) + 0.5);
    return std::sqrt(2 / size) * std::cos(std::numbers::pi * turns / size);
  });
  constexpr double kQuietest = 1e-12;
  return FullyConnected(Log(Max(energies, Scalar(energies, kQuietest))),
                        Constant(op.graph(), Tensor::Of(DType::kF32, {count, channels}, cosines)));
}

// From scores [time, batch, classes] to a sparse tensor of classes, and each path's cost.
Values GreedyPaths(Operation& op) {
  Require(op[0].rank() == 3 && op[1].rank() == 1, "it takes scores and a length for each sequence");
  Graph& graph = op.graph();
  const Value scores = Transpose(op[0], {1, 0, 2});
  const int64_t blank = op.Int("blank_index", -1);
  const Value best = ArgReduce(ops::kArgMax, scores, 2, DType::kI32);
  const Value is_within = Less(Iota(graph, DType::kI32, best.dim(1)), Unsqueeze(op[1], {1}));
  Value is_kept =
      And(is_within,
          NotEqual(best, DimScalar(graph, DType::kI32, blank < 0 ? scores.dim(2) + blank : blank)));
  if (op.Flag("merge_repeated")) {
    is_kept = And(is_kept, NotEqual(best, Pad(best, {0, 1}, {0, -1}, Scalar(best, -1))));
  }
  const Value top = Reduce(ops::kReduceMax, scores, {2}, false);
  return PackedLeft(Cast(best, DType::kI64), is_kept) +
         Values{-Sum(Select(is_within, top, Scalar(top, 0)), {1})};
}

}  // namespace

List<OpRow> AudioOps() {
  return {
      {"AudioSpectrogram", Spectrogram},
      {"Mfcc", Cepstrum},
      {"CTCGreedyDecoder",
       {.outputs = {"decoded_indices", "decoded_values", "decoded_shape", "log_probability"}},
       GreedyPaths},
  };
}

}  // namespace liteconv::tensorflow
