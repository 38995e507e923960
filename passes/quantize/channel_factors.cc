#include "passes/quantize/channel_factors.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// Estimates the squared error of one layer's results for any factors.
class LayerNoise {
 public:
  LayerNoise(const Reader& reader, Ranging ranging, DType activations)
      : input_(*reader.input),
        channels_(input_.channel_peaks.size()),
        has_range_per_row_(ranging == Ranging::kAtRunTime &&
                           reader.layer->Is(ops::kFullyConnected)),
        input_steps_(Highest(activations) - Lowest(activations)),
        input_squares_(channels_),
        weight_squares_(channels_) {
    for (const List<float>& row : input_.rows) {
      for (int64_t c = 0; c < channels_; ++c) {
        input_squares_[c] += static_cast<double>(row[c]) * row[c] / input_.rows.size();
      }
    }
    ReadWeights(*reader.layer->operand(1).constant());
  }

  // What a range has to hold of each channel.
  List<double> Magnitudes() const {
    return Range(channels_).Map([&](int64_t c) -> double {
      return has_range_per_row_ ? std::sqrt(input_squares_[c]) : input_.channel_peaks[c];
    });
  }
  const List<double>& weight_squares() const { return weight_squares_; }

  double With(const List<float>& factors) const {
    double input_gain = 0;
    double weight_gain = 0;
    for (int64_t c = 0; c < channels_; ++c) {
      input_gain += weight_squares_[c] * factors[c] * factors[c];
      weight_gain += taps_ * input_squares_[c] / (factors[c] * factors[c]);
    }
    double weight_steps = 0;
    for (const List<float>& peaks : weight_peaks_) {
      float largest = 0;
      for (int64_t c = 0; c < channels_; ++c) largest = std::max(largest, peaks[c] * factors[c]);
      weight_steps += std::pow(largest / INT8_MAX, 2);
    }
    return SquaredInputStep(factors) * input_gain + weight_steps * weight_gain;
  }

 private:
  void ReadWeights(const Tensor& weights) {
    constexpr int64_t kMostFilters = 64;
    const int64_t filters = weights.sizes()[0];
    // A depthwise filter has a scale of its own, which takes in its channel's factor.
    const bool is_depthwise = weights.sizes().back() != channels_;
    const int64_t step = is_depthwise ? 1 : (filters + kMostFilters - 1) / kMostFilters;
    const Ints sizes = weights.sizes().With(0, filters / step);
    const List<float> values =
        weights.Sliced(Ints(weights.rank(), 0), sizes, Ints(weights.rank(), 1).With(0, step))
            .values<float>();
    const int64_t length = values.size() / sizes[0];
    taps_ = static_cast<double>(length) / static_cast<double>(sizes.back());
    if (!is_depthwise) weight_peaks_.assign(sizes[0], List<float>(channels_));
    for (int64_t i = 0; i < values.size(); ++i) {
      const int64_t c = is_depthwise ? i / length : i % channels_;
      weight_squares_[c] += static_cast<double>(values[i]) * values[i];
      if (is_depthwise) continue;
      float& peak = weight_peaks_[i / length][c];
      peak = std::max(peak, std::abs(values[i]));
    }
  }

  double SquaredInputStep(const List<float>& factors) const {
    const auto squared_step = [&](const List<float>& row, double sides) {
      float low = 0;
      float high = 0;
      for (int64_t c = 0; c < channels_; ++c) {
        low = std::min(low, row[c] / factors[c]);
        high = std::max(high, row[c] / factors[c]);
      }
      return std::pow((high - low) * sides / input_steps_, 2);
    };
    if (!has_range_per_row_) {
      return squared_step(input_.channel_peaks,
                          input_.width() / std::max(-input_.low, input_.high));
    }
    double sum = 0;
    for (const List<float>& row : input_.rows) sum += squared_step(row, 1);
    return sum / static_cast<double>(input_.rows.size());
  }

  const ValueStatistics& input_;
  int64_t channels_;
  bool has_range_per_row_;
  double input_steps_;
  double taps_ = 1;
  // By channel: the input's mean square, and the sum of the squares of some filters' weights.
  List<double> input_squares_, weight_squares_;
  // For each of those filters, its largest weight for each channel.
  List<List<float>> weight_peaks_;
};

// As shares of the largest. A channel that the samples left quiet may not be so on other inputs.
List<double> Shares(List<double> magnitudes, double least) {
  const double largest = std::ranges::max(magnitudes);
  for (double& each : magnitudes) each = largest > 0 ? std::max(each / largest, least) : 1;
  return magnitudes;
}

}  // namespace

List<float> ChooseChannelFactors(const List<Reader>& readers, Ranging ranging, DType activations) {
  constexpr double kWorthwhileShare = 0.75;
  const double least_share = ranging == Ranging::kCalibrated ? 1.0 / 32 : 1.0 / 256;
  const List<LayerNoise> layers =
      readers.Map([&](const Reader& reader) { return LayerNoise(reader, ranging, activations); });
  const int64_t channels = readers[0].input->channel_peaks.size();
  List<double> magnitudes(channels);
  List<double> weights(channels);
  for (const LayerNoise& layer : layers) {
    const List<double> read = Shares(layer.Magnitudes(), least_share);
    const List<double> squares = Shares(layer.weight_squares(), least_share * least_share);
    for (int64_t c = 0; c < channels; ++c) {
      magnitudes[c] = std::max(magnitudes[c], read[c]);
      weights[c] = std::max(weights[c], std::sqrt(squares[c]));
    }
  }
  const List<double> plain =
      layers.Map([&](const LayerNoise& layer) { return layer.With(List<float>(channels, 1)); });
  List<float> best;
  double least = kWorthwhileShare;
  // The strengths with which the factors follow the value's channels, and oppose the weights'.
  for (const double of_input : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    for (const double of_weights : {0.0, 0.25, 0.5, 0.75, 1.0}) {
      const List<float> factors = Range(channels).Map([&](int64_t c) -> float {
        return std::pow(magnitudes[c], of_input) / std::pow(weights[c], of_weights);
      });
      double share = 0;
      for (int64_t i = 0; i < layers.size(); ++i) {
        share += (plain[i] > 0 ? layers[i].With(factors) / plain[i] : 1) / layers.size();
      }
      if (!(share < least)) continue;
      best = factors;
      least = share;
    }
  }
  return best;
}

}  // namespace liteconv
