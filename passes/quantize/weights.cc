#include "passes/quantize/weights.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "ir/axes.h"
#include "ir/elements.h"
#include "ir/ops/convolution.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "passes/match.h"

namespace liteconv {
namespace {

constexpr double kLargestLevel = INT8_MAX;

// Each weight, with the two values that it lies between.
struct Choice {
  float exact, taken, other;
};

// Takes the farther neighbour for the few weights that lie nearest to halfway, until the rounding
// errors sum to about zero. Inputs are correlated and mostly positive, so errors that lean one way
// add up in the layer's output, while balanced ones cancel. It looks at every `stride`-th choice.
void Balance(std::span<Choice> choices, size_t stride) {
  double sum = 0;
  for (size_t i = 0; i < choices.size(); i += stride) sum += choices[i].taken - choices[i].exact;
  // The cost, and the position among the choices.
  using Flip = std::pair<float, size_t>;
  // A flip has to pay for the error that it adds to its own weight.
  const auto pays = [&](const Flip& flip) {
    constexpr double kCorrelation = 0.25;
    const double step = choices[flip.second].other - choices[flip.second].taken;
    const double gain = sum * sum - (sum + step) * (sum + step);
    return kCorrelation * gain > (1 - kCorrelation) * flip.first * std::abs(step);
  };
  thread_local std::vector<Flip> flips;
  flips.resize(choices.size() / stride + 1);
  auto end = flips.begin();
  for (size_t i = 0; i < choices.size(); i += stride) {
    const auto [exact, taken, other] = choices[i];
    *end = {std::abs(other - exact) - std::abs(taken - exact), i};
    end += std::abs(sum + other - taken) < std::abs(sum) ? 1 : 0;
  }

  std::ptrdiff_t batch = 16;
  for (auto next = flips.begin(); next != end; batch *= 4) {
    const auto batch_end = next + std::min(batch, end - next);
    std::partial_sort(next, batch_end, end);
    for (; next != batch_end; ++next) {
      if (!pays(*next)) continue;
      Choice& choice = choices[next->second];
      sum += choice.other - choice.taken;
      std::swap(choice.taken, choice.other);
    }
    // Flips that cost something shrink the sum, so one that does not pay now never will.
    if (std::prev(next)->first >= 0) end = std::remove_if(next, end, std::not_fn(pays));
  }
}

// Rounds one output channel after another, and balances each window of taps and then the channel.
// A vector has no channels, and is not balanced.
Tensor RoundBalanced(const Tensor& tensor, DType dtype,
                     const std::function<List<Choice>(const List<float>&)>& choices_of) {
  constexpr int64_t kBlockBytes = 256 << 10;
  const bool has_channels = tensor.rank() > 1 && tensor.count() > 0;
  const int64_t row = tensor.count() / (has_channels ? tensor.sizes()[0] : 1);
  std::string rounded(tensor.count() * ByteWidth(dtype), 0);
  auto* out = reinterpret_cast<std::byte*>(rounded.data());
  const auto round = [&](const List<float>& channel) {
    List<Choice> choices = choices_of(channel);
    if (has_channels) {
      const int64_t depth = tensor.sizes().back();
      for (int64_t i = 0; row > depth && i < depth; ++i)
        Balance(std::span(choices).subspan(i), depth);
      Balance(choices, 1);
    }
    StoreElements(dtype, choices.Map(std::mem_fn(&Choice::taken)).data(), row, out);
    out += row * ByteWidth(dtype);
  };
  List<float> pending;
  for (const Tensor& block : tensor.Blocks(kBlockBytes)) {
    pending = std::move(pending) + block.values<float>();
    int64_t begin = 0;
    for (; row > 0 && begin + row <= pending.size(); begin += row)
      round(pending.Sub(begin, begin + row));
    pending.erase(pending.begin(), pending.begin() + begin);
  }
  return {dtype, tensor.sizes(), Bytes::Own(std::move(rounded))};
}

Value PerChannel(Value like, DType dtype, const List<double>& values, int64_t rank) {
  const bool is_uniform = values.AllAre(values[0]);
  const Ints sizes = is_uniform ? Ints() : Ints(rank, 1).With(0, values.size());
  return Constant(like.graph(), Tensor::Of(dtype, sizes, is_uniform ? values.Sub(0, 1) : values));
}

// Quantized weights as scale * level, with one scale per output channel, none negative.
struct Centred {
  List<double> scales;
  List<float> levels;
};

std::optional<Centred> Centre(Value weights) {
  if (!IsQuantizedConstant(weights) || ByteWidth(weights.node().operand(0).dtype()) != 1)
    return std::nullopt;
  const Values& parts = weights.node().operands();
  const Ints sizes = Sizes(weights.shape());
  const Ints column = Ints(sizes.size(), 1).With(0, sizes[0]);
  const auto per_channel = [&](Value part) {
    const Tensor compact = part.constant()->Compact();
    return BroadcastsInto(compact.type().shape, ToDims(column))
               ? compact.Broadcast(column).values<double>()
               : List<double>();
  };
  Centred centred{per_channel(parts[1]), parts[0].constant()->values<float>()};
  const List<double> zeros = per_channel(parts[2]);
  if (centred.scales.empty() || zeros.empty()) return std::nullopt;
  const int64_t row = centred.levels.size() / sizes[0];
  for (int64_t channel = 0; channel < sizes[0]; ++channel) {
    double& scale = centred.scales[channel];
    if (!std::isfinite(scale)) return std::nullopt;
    for (float& level : std::span(&centred.levels[channel * row], row)) {
      level -= static_cast<float>(zeros[channel]);
      // Negating -128 costs that weight one step.
      if (scale < 0) level = level == INT8_MIN ? INT8_MAX : -level;
      if (scale == 0) level = 0;
    }
    scale = std::abs(scale);
  }
  return centred;
}

std::pair<float, float> RangeWithZero(const List<float>& levels) {
  const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
  return {std::min(*low, 0.0F), std::max(*high, 0.0F)};
}

// The usual case, which the types and the scales tell without a look at the levels.
bool IsPlainlySymmetric(Value weights) {
  if (!IsQuantizedConstant(weights)) return false;
  const Values& parts = weights.node().operands();
  const Dims column = Dims(weights.rank(), 1).With(0, weights.dim(0));
  return parts[0].dtype() == DType::kI8 && BroadcastsInto(parts[1].shape(), column) &&
         BroadcastsInto(parts[2].shape(), column) && SplatOf(parts[2]) == 0 &&
         AllElements(parts[1], [](double scale) { return std::isfinite(scale); });
}

}  // namespace

Value RoundToInt8(Value weights, const List<double>& least_scales) {
  const Tensor& tensor = *weights.constant();
  List<double> scales;
  const Tensor levels = RoundBalanced(tensor, DType::kI8, [&](const List<float>& channel) {
    double scale = least_scales.empty() ? 0 : least_scales[scales.size()];
    float largest = 0;
    for (const float value : channel) largest = std::max(largest, std::abs(value));
    scale = std::max(scale, largest / kLargestLevel);
    Require(std::isfinite(scale), "a weight is not finite");
    scale = scales.emplace_back(static_cast<float>(std::max(scale, 1e-12)));
    return channel.Map([&](float value) {
      const auto exact =
          static_cast<float>(std::clamp(value / scale, -kLargestLevel, kLargestLevel));
      const float nearest = std::round(exact);
      return Choice{exact, nearest, nearest > exact ? std::floor(exact) : std::ceil(exact)};
    });
  });
  return Dequantize(Constant(weights.graph(), levels),
                    PerChannel(weights, DType::kF32, scales, tensor.rank()), {});
}

Value RoundToFloat16(Value constant) {
  bool fits = true;
  const Tensor halves =
      RoundBalanced(*constant.constant(), DType::kF16, [&](const List<float>& exact) {
        const double highest = Highest(DType::kF16);
        fits = fits && exact.All([&](float value) { return std::abs(value) <= highest; });
        std::vector<uint16_t> bits(exact.size());
        auto* stored = reinterpret_cast<std::byte*>(bits.data());
        const auto loaded = [&] {
          std::vector<float> values(bits.size());
          LoadElements(DType::kF16, stored, exact.size(), values.data());
          return values;
        };
        StoreElements(DType::kF16, exact.data(), exact.size(), stored);
        const std::vector<float> taken = loaded();
        // Consecutive bit patterns are neighbouring magnitudes.
        for (int64_t i = 0; i < exact.size(); ++i) {
          bits[i] += static_cast<int>(std::abs(taken[i]) < std::abs(exact[i])) -
                     static_cast<int>(std::abs(taken[i]) > std::abs(exact[i]));
        }
        const std::vector<float> other = loaded();
        List<Choice> choices(exact.size());
        for (int64_t i = 0; i < exact.size(); ++i) choices[i] = {exact[i], taken[i], other[i]};
        return choices;
      });
  return fits ? Dequantize(Constant(constant.graph(), halves), Scalar(constant, 1), {}) : constant;
}

bool HasForm(Value weights, WeightForm form) {
  if (form == WeightForm::kSymmetric && IsPlainlySymmetric(weights)) return true;
  const std::optional<Centred> centred = Centre(weights);
  if (!centred) return form == WeightForm::kNone;
  const auto [low, high] = RangeWithZero(centred->levels);
  if (form == WeightForm::kSymmetric) return low >= INT8_MIN && high <= INT8_MAX;
  return form == WeightForm::kAsymmetric && high - low <= UINT8_MAX &&
         centred->scales.AllAre(centred->scales[0]) && centred->scales[0] > 0;
}

List<double> LeastWeightScales(const Node& layer, const Grid& input) {
  // Half of the accumulator is left for the products.
  const double room = input.dtype == DType::kI16 ? 0x1p38 : 0x1p30;
  return layer.operand(2).constant()->values<double>().Map(
      [&](double bias) { return std::max(std::abs(bias) / (input.scale * room), 1e-12); });
}

void StoreWeights(Node& layer, WeightForm form, const std::optional<Grid>& input) {
  Graph& graph = layer.graph();
  const Value weights = layer.operand(1);
  auto [scales, levels] = Centre(weights).value();
  const bool is_symmetric = form == WeightForm::kSymmetric;
  // A channel that is all bias, as a dead one is after batch norm, needs a coarser scale.
  const List<double> least =
      input && is_symmetric ? LeastWeightScales(layer, *input) : List<double>();
  const int64_t row = levels.size() / scales.size();
  for (int64_t channel = 0; channel < least.size(); ++channel) {
    if (scales[channel] >= least[channel] / 2) continue;
    for (float& level : std::span(&levels[channel * row], row)) {
      level = static_cast<float>(std::round(level * scales[channel] / least[channel]));
    }
    scales[channel] = static_cast<float>(least[channel]);
  }
  const float zero = is_symmetric ? 0 : -RangeWithZero(levels).first;
  for (float& level : levels) level += zero;

  const auto stored = [&](const Tensor& integers, const List<double>& steps, double zero_point) {
    return Build(ops::kStored, {Constant(graph, integers),
                                PerChannel(weights, DType::kF32, steps, integers.rank()),
                                Filled(graph, {DType::kI32, {}}, zero_point)});
  };
  const DType dtype = is_symmetric ? DType::kI8 : DType::kU8;
  graph.SetOperand(layer, 1,
                   stored(Tensor::Of(dtype, Sizes(weights.shape()), levels), scales, zero));
  // The other kernels do without a bias.
  if (!input || (!layer.Is(ops::kConv) && SplatOf(layer.operand(2)) == 0)) return;
  List<double> bias = layer.operand(2).constant()->values<double>();
  for (int64_t channel = 0; channel < bias.size(); ++channel) {
    scales[channel] *= input->scale;
    bias[channel] = std::round(bias[channel] / scales[channel]);
  }
  const DType wide = input->dtype == DType::kI16 ? DType::kI64 : DType::kI32;
  graph.SetOperand(layer, 2, stored(Tensor::Of(wide, {bias.size()}, bias), scales, 0));
}

}  // namespace liteconv
