#include "passes/quantize/weights.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "ir/ops/convolution.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/stored.h"
#include "ir/types/axes.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"

namespace liteconv {
namespace {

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
  Centred centred{per_channel(parts[1])};
  const List<double> zeros = per_channel(parts[2]);
  if (centred.scales.empty() || zeros.empty()) return std::nullopt;
  centred.levels = parts[0].constant()->values<float>();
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

// Whether the weights are i8 with zero points of 0, and so symmetric whatever their levels are.
bool IsPlainlySymmetric(Value weights) {
  if (!IsQuantizedConstant(weights)) return false;
  const Values& parts = weights.node().operands();
  const Dims column = Dims(weights.rank(), 1).With(0, weights.dim(0));
  return parts[0].dtype() == DType::kI8 && BroadcastsInto(parts[1].shape(), column) &&
         BroadcastsInto(parts[2].shape(), column) && SplatOf(parts[2]) == 0 &&
         AllElements(parts[1], [](double scale) { return std::isfinite(scale); });
}

// A `stored` constant with a scale for each index of its first axis, or one if all are the same.
Value StoredPerChannel(Graph& graph, const Tensor& integers, const List<double>& scales,
                       int64_t zero_point) {
  const StorageType storage = AsStorageType(integers.dtype()).value();
  const List<float> narrow = scales.Map([](double scale) { return static_cast<float>(scale); });
  return Stored(Constant(graph, integers), scales.AllAre(scales[0])
                                               ? PerTensor(storage, narrow[0], zero_point)
                                               : PerAxis(storage, 0, narrow, {zero_point}));
}

}  // namespace

bool HasForm(Value weights, WeightForm form) {
  if (form == WeightForm::kSymmetric && IsPlainlySymmetric(weights)) return true;
  const std::optional<Centred> centred = Centre(weights);
  if (!centred) return form == WeightForm::kNone;
  const auto [low, high] = RangeWithZero(centred->levels);
  if (form == WeightForm::kSymmetric) return low >= INT8_MIN && high <= INT8_MAX;
  return form == WeightForm::kAsymmetric && high - low <= UINT8_MAX &&
         centred->scales.AllAre(centred->scales[0]) && centred->scales[0] > 0;
}

Value StoredAsTheyAre(Value weights) {
  if (!IsPlainlySymmetric(weights)) return {};
  const Values& parts = weights.node().operands();
  const Ints column = Ints(weights.rank(), 1).With(0, weights.dim(0).size());
  const List<double> scales = parts[1].constant()->Broadcast(column).values<double>();
  if (scales.empty() || std::ranges::min(scales) <= 0) return {};
  return StoredPerChannel(weights.graph(), *parts[0].constant(), scales, 0);
}

List<double> LeastWeightScales(const Node& layer, const Grid& input) {
  // The bias may fill half of the accumulator's signed range; the rest is for the products.
  // With more than 32 bits of it, the multiplier from there to the result's scale would underflow.
  const double room = std::exp2(std::min(AccumulatorBitsOf(layer, input.dtype), 32) - 2);
  return layer.operand(2).constant()->values<double>().Map(
      [&](double bias) { return std::max(std::abs(bias) / (input.scale * room), 1e-12); });
}

void StoreWeights(Node& layer, WeightForm form, const std::optional<Grid>& input) {
  Graph& graph = layer.graph();
  const Value weights = layer.operand(1);
  const bool is_symmetric = form == WeightForm::kSymmetric;
  if (const Value stored = is_symmetric && !input ? StoredAsTheyAre(weights) : Value()) {
    return graph.SetOperand(layer, 1, stored);
  }
  auto [scales, levels] = Centre(weights).value();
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

  const DType dtype = is_symmetric ? DType::kI8 : DType::kU8;
  graph.SetOperand(layer, 1,
                   StoredPerChannel(graph, Tensor::Of(dtype, Sizes(weights.shape()), levels),
                                    scales, static_cast<int64_t>(zero)));
  if (!input || (!NeedsBias(layer, input->dtype) && SplatOf(layer.operand(2)) == 0)) return;
  List<double> bias = layer.operand(2).constant()->values<double>();
  for (int64_t channel = 0; channel < bias.size(); ++channel) {
    scales[channel] *= input->scale;
    bias[channel] = std::round(bias[channel] / scales[channel]);
  }
  const DType wide = AccumulatorBitsOf(layer, input->dtype) > 32 ? DType::kI64 : DType::kI32;
  graph.SetOperand(layer, 2,
                   StoredPerChannel(graph, Tensor::Of(wide, {bias.size()}, bias), scales, 0));
}

}  // namespace liteconv
