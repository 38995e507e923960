#include "passes/quantize/statistics.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "ir/execute/floats.h"
#include "ir/ops/contraction.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "passes/kernels/integer_forms.h"

namespace liteconv {
namespace {

using FloatSpan = std::span<const float>;

constexpr int64_t kMostChannels = 1 << 15;
constexpr int64_t kRowsPerRun = 16;
constexpr int64_t kMostRows = 128;

bool IsActivation(Value value) { return value.dtype() == DType::kF32 && !IsWeight(value); }

// The logit below which a softmax gives next to zero in every row, so that no range is needed
// there.
float LowestRelevantLogit(FloatSpan logits, int64_t classes) {
  // All logits that lie this far below their row's maximum add up to a tenth of an output step.
  const float margin = 8 + std::log(static_cast<float>(classes));
  float lowest = 0;
  for (auto row = logits.begin(); row != logits.end(); row += classes) {
    lowest = std::min(lowest, *std::max_element(row, row + classes) - margin);
  }
  return lowest;
}

struct Channels {
  List<float> lows, highs, sums;
};

Channels MeasureChannels(FloatSpan values, int64_t count) {
  Channels channels{List<float>(count), List<float>(count), List<float>(count)};
  float* __restrict lows = channels.lows.data();
  float* __restrict highs = channels.highs.data();
  float* __restrict sums = channels.sums.data();
  for (const float* row = values.data(); row != values.data() + values.size(); row += count) {
    for (int64_t c = 0; c < count; ++c) {
      const float value = row[c];
      lows[c] = value < lows[c] ? value : lows[c];
      highs[c] = value > highs[c] ? value : highs[c];
      sums[c] += value;
    }
  }
  return channels;
}

// A bin holds the floats that agree in sign, exponent and the first four bits of the fraction. Of
// a large tensor only some elements are counted, but its two extremes always are.
std::map<float, double> HistogramOf(FloatSpan values, int64_t channels, float low, float high) {
  constexpr int64_t kMostCounted = 1 << 15;
  constexpr unsigned kDroppedBits = 19;
  constexpr uint32_t kBinsBelowPeak = 16 * 5;
  const auto bin_of = [](float x) { return std::bit_cast<uint32_t>(std::abs(x)) >> kDroppedBits; };
  const uint32_t least = std::max(bin_of(std::max(-low, high)), kBinsBelowPeak) - kBinsBelowPeak;
  int64_t stride = std::ssize(values) / kMostCounted + 1;
  while (std::gcd(stride, channels) != 1) ++stride;
  std::array<std::array<int64_t, kBinsBelowPeak + 1>, 2> counts{};
  const auto count = [&](float x, int64_t times) {
    counts[x < 0 ? 1 : 0][std::max(bin_of(x), least) - least] += x == 0 ? 0 : times;
  };
  for (size_t i = 0; i < values.size(); i += stride) count(values[i], stride);
  count(low, 1);
  count(high, 1);
  std::map<float, double> histogram;
  for (const int side : {0, 1}) {
    for (uint32_t bin = 0; bin <= kBinsBelowPeak; ++bin) {
      const auto middle = std::bit_cast<float>((2 * (least + bin) + 1) << (kDroppedBits - 1));
      const float near = bin == 0 ? 0 : std::clamp(side == 0 ? middle : -middle, low, high);
      if (counts[side][bin] > 0) histogram[near] += static_cast<double>(counts[side][bin]);
    }
  }
  return histogram;
}

void MeasureLayerInput(FloatSpan values, const Channels& channels, ValueStatistics& seen) {
  const int64_t count = channels.sums.size();
  const int64_t rows = std::ssize(values) / count;
  seen.channel_means = channels.sums.Map([&](double sum) { return sum / rows; });
  const int64_t taken = std::min(rows, kRowsPerRun);
  for (int64_t i = 0; i < taken; ++i) {
    // Golden steps spread the rows over an image without following its lines.
    const int64_t row = taken == rows ? i : std::llround(i * 0.618034 * rows) % rows;
    seen.rows.push_back(List<float>::From(values.subspan(row * count, count)));
  }
}

ValueStatistics Measure(Value value, const Tensor& tensor) {
  ValueStatistics seen{.runs = 1, .elements = tensor.count()};
  if (seen.elements == 0) return seen;
  const Floats floats(tensor);
  const FloatSpan values(floats.data(), seen.elements);
  const int64_t count = tensor.rank() == 0 ? 1 : tensor.sizes().back();
  const Channels channels = MeasureChannels(values, count);
  const float low = std::ranges::min(channels.lows);
  const float high = std::ranges::max(channels.highs);
  seen.low = low;
  seen.high = channels.sums.Any([](float sum) { return std::isnan(sum); }) ? INFINITY : high;
  if (value.HasOneUse() && value.uses()[0].user->Is(ops::kSoftmax)) {
    // After any other op, a mask may come that no sample had, and it needs room below the rest.
    const bool is_unmasked = IsLayer(value.node()) || value.DefinedBy(ops::kBatchMatMul);
    const float relevant = LowestRelevantLogit(values, count);
    seen.low = is_unmasked ? std::max(low, relevant) : relevant;
  } else if (std::isfinite(seen.width())) {
    seen.histogram = HistogramOf(values, count, low, high);
  }
  if (value.rank() == 0 || !value.dim(-1).is_static() || count > kMostChannels) return seen;
  seen.channel_peaks =
      Range(count).Map([&](int64_t c) { return std::max(-channels.lows[c], channels.highs[c]); });
  if (value.uses().Any([](Use use) { return IsLayer(*use.user) && use.operand == 0; })) {
    MeasureLayerInput(values, channels, seen);
  }
  return seen;
}

}  // namespace

void ValueStatistics::Merge(const ValueStatistics& more) {
  low = std::min(low, more.low);
  high = std::max(high, more.high);
  runs += more.runs;
  elements += more.elements;
  if (more.elements == 0) return;
  for (const auto& [near, count] : more.histogram) histogram[near] += count;
  channel_peaks.resize(more.channel_peaks.size());
  for (int64_t c = 0; c < channel_peaks.size(); ++c) {
    channel_peaks[c] = std::max(channel_peaks[c], more.channel_peaks[c]);
  }
  const double share = static_cast<double>(more.elements) / static_cast<double>(elements);
  channel_means.resize(more.channel_means.size());
  for (int64_t c = 0; c < channel_means.size(); ++c) {
    channel_means[c] += (more.channel_means[c] - channel_means[c]) * share;
  }
  if (rows.size() < kMostRows) rows += more.rows;
}

const ValueStatistics* Statistics::Of(Value value) const {
  const auto found = values.find(IdOf(value));
  return found == values.end() ? nullptr : &found->second;
}

bool Statistics::HasUsableRange(Value value) const {
  // A wider range holds masks or infinities, next to which every other element would round to zero.
  constexpr double kWidestRange = 1e6;
  const ValueStatistics* seen = Of(value);
  return seen != nullptr && seen->width() < kWidestRange;
}

// NOLINTNEXTLINE(misc-no-recursion): the statistics of a subgraph list no further ones.
void Statistics::Merge(const Statistics& more) {
  for (const auto& [position, inner] : more.subgraphs) subgraphs[position].Merge(inner);
  for (const auto& [id, seen] : more.values) values[id].Merge(seen);
}

Statistics GatherStatistics(Executor& executor, const Graph& graph, const List<Tensor>& sample) {
  const List<Graph*> subgraphs = SubgraphsOf(graph);
  Statistics statistics;
  executor.Run(graph, sample, [&](Value value, const Tensor& tensor) {
    if (!IsActivation(value)) return;
    Statistics& owner = &value.graph() == &graph
                            ? statistics
                            : statistics.subgraphs[subgraphs.IndexOf(&value.graph())];
    owner.values[IdOf(value)].Merge(Measure(value, tensor));
  });
  return statistics;
}

}  // namespace liteconv
