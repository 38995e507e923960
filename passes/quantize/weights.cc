#include "passes/quantize/weights.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "ir/axes.h"
#include "ir/ops/convolution.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"

namespace liteconv {
namespace {

constexpr double kLargestLevel = INT8_MAX;

// Each weight, with the two values that it lies between.
struct Choice {
  float exact, taken, other;
};

// Takes the farther neighbour for the few weights that lie nearest to halfway, until the rounding
// errors sum to about zero. Inputs are correlated and mostly positive, so errors that lean one way
// add up in the layer's output, while balanced ones cancel.
void Balance(List<Choice*> choices) {
  double sum = 0;
  for (const Choice* choice : choices) sum += choice->taken - choice->exact;
  const auto cost = [](const Choice* c) {
    return std::abs(c->other - c->exact) - std::abs(c->taken - c->exact);
  };
  const auto helps = [&](const Choice* c) {
    return std::abs(sum + c->other - c->taken) < std::abs(sum);
  };
  std::erase_if(choices, [&](const Choice* c) { return !helps(c); });
  std::stable_sort(choices.begin(), choices.end(),
                   [&](auto* a, auto* b) { return cost(a) < cost(b); });
  for (Choice* choice : choices) {
    // A flip has to pay for the error that it adds to its own weight.
    constexpr double kCorrelation = 0.25;
    const double step = choice->other - choice->taken;
    const double gain = sum * sum - (sum + step) * (sum + step);
    if (kCorrelation * gain <= (1 - kCorrelation) * cost(choice) * std::abs(step)) continue;
    sum += step;
    std::swap(choice->taken, choice->other);
  }
}

// Balances each window of taps, and then each output channel.
List<float> RoundBalanced(List<Choice> choices, const Ints& sizes) {
  const int64_t row = choices.size() / sizes[0];
  const int64_t depth = sizes.back();
  for (int64_t begin = 0; sizes.size() > 1 && begin < choices.size(); begin += row) {
    const auto every = [&](int64_t first, int64_t step) {
      List<Choice*> picked;
      for (int64_t i = first; i < row; i += step) picked.push_back(&choices[begin + i]);
      return picked;
    };
    for (int64_t channel = 0; row > depth && channel < depth; ++channel)
      Balance(every(channel, depth));
    Balance(every(0, 1));
  }
  return choices.Map([](const Choice& choice) { return choice.taken; });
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

}  // namespace

Value RoundToInt8(Value weights, const List<double>& least_scales) {
  const Tensor& tensor = *weights.constant();
  const List<float> values = tensor.values<float>();
  const int64_t row = values.size() / tensor.sizes()[0];
  List<double> scales;
  List<Choice> choices;
  for (int64_t begin = 0; begin < values.size(); begin += row) {
    const std::span channel(&values[begin], row);
    double scale = least_scales.empty() ? 0 : least_scales[scales.size()];
    for (const float value : channel) scale = std::max(scale, std::abs(value) / kLargestLevel);
    Require(std::isfinite(scale), "a weight is not finite");
    scales.push_back(static_cast<float>(std::max(scale, 1e-12)));
    for (const float value : channel) {
      const auto exact =
          static_cast<float>(std::clamp(value / scales.back(), -kLargestLevel, kLargestLevel));
      const float nearest = std::round(exact);
      choices.push_back({exact, nearest, nearest > exact ? std::floor(exact) : std::ceil(exact)});
    }
  }
  const Tensor levels =
      Tensor::Of(DType::kI8, tensor.sizes(), RoundBalanced(choices, tensor.sizes()));
  return Dequantize(Constant(weights.graph(), levels),
                    PerChannel(weights, DType::kF32, scales, tensor.rank()), {});
}

Value RoundToFloat16(Value constant) {
  const Tensor& tensor = *constant.constant();
  const List<float> exact = tensor.values<float>();
  if (!exact.All([](float value) { return std::abs(value) <= Highest(DType::kF16); }))
    return constant;
  const Tensor nearest = Tensor::Of(DType::kF16, tensor.sizes(), exact);
  const List<float> taken = nearest.values<float>();
  // Consecutive bit patterns are neighbouring magnitudes.
  Ints bits = Tensor(DType::kU16, tensor.sizes(), nearest.bytes()).values<int64_t>();
  for (int64_t i = 0; i < bits.size(); ++i) {
    if (taken[i] != exact[i]) bits[i] += std::abs(taken[i]) < std::abs(exact[i]) ? 1 : -1;
  }
  const List<float> other =
      Tensor(DType::kF16, tensor.sizes(), Tensor::Of(DType::kU16, tensor.sizes(), bits).bytes())
          .values<float>();
  const List<Choice> choices = Range(exact.size()).Map([&](int64_t i) {
    return Choice{exact[i], taken[i], other[i]};
  });
  const Tensor halves =
      Tensor::Of(DType::kF16, tensor.sizes(), RoundBalanced(choices, tensor.sizes()));
  return Dequantize(Constant(constant.graph(), halves), Scalar(constant, 1), {});
}

bool HasForm(Value weights, WeightForm form) {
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
