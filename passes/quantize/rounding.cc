#include "passes/quantize/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <span>

#include "ir/base/allowance.h"
#include "ir/constants/elements.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

constexpr double kLargestLevel = INT8_MAX;
// A weight is spelt out in parts of this size.
constexpr int64_t kBlockBytes = 256 << 10;

// A weight, the representable value that it is rounded to, and the one on its other side.
struct Choice {
  float exact, taken, other;
};

// Takes the farther neighbour for the few weights that lie nearest to halfway, until the rounding
// errors sum to about zero. Inputs are correlated and mostly positive, so errors that lean one way
// add up in the layer's output, while balanced ones cancel. It looks at every `stride`-th choice.
void Balance(std::span<Choice> choices, size_t stride) {
  double sum = 0;
  for (size_t i = 0; i < choices.size(); i += stride) sum += choices[i].taken - choices[i].exact;
  // A flip rounds one weight the other way: the error that this adds, and the weight's position.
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
  // Only the few cheapest flips are made, so they are sorted in growing batches.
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
  const bool has_channels = tensor.rank() > 1 && tensor.count() > 0;
  const int64_t row = tensor.count() / (has_channels ? tensor.sizes()[0] : 1);
  // Rounding writes out every element of a broadcast weight, which counts against the allowance.
  Allowance::SpendOnTable(tensor.count() - tensor.Compact().count());
  Allowance::RequireRoomFor(tensor.count() * ByteWidth(dtype));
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

// One value for each output channel of `weights`, or a scalar if all are the same.
Tensor PerChannel(const Tensor& weights, const List<double>& values) {
  const bool is_uniform = values.AllAre(values[0]);
  const Ints sizes = is_uniform ? Ints() : Ints(weights.rank(), 1).With(0, values.size());
  return Tensor::Of(DType::kF32, sizes, is_uniform ? values.Sub(0, 1) : values);
}

Tensor Int8Levels(const Tensor& weights, const List<double>& scales) {
  int64_t next = 0;
  return RoundBalanced(weights, DType::kI8, [&](const List<float>& channel) {
    const double scale = scales[next++];
    return channel.Map([&](float value) {
      const auto exact =
          static_cast<float>(std::clamp(value / scale, -kLargestLevel, kLargestLevel));
      const float nearest = NearestInteger(exact);
      const auto away = static_cast<float>((exact > nearest ? 1 : 0) - (exact < nearest ? 1 : 0));
      return Choice{exact, nearest, nearest + away};
    });
  });
}

Tensor StreamedInt8Levels(const Tensor& weights, const List<double>& scales) {
  const auto round = [weights, scales](int64_t first, int64_t count, std::byte* out) {
    const List<float> values = weights.Rows(first, count).values<float>();
    const int64_t depth = values.size() / count;
    for (int64_t row = 0; row < count; ++row) {
      const auto inverse = static_cast<float>(1 / scales[first + row]);
      const float* weight = values.data() + row * depth;
      auto* level = reinterpret_cast<int8_t*>(out) + row * depth;
      for (int64_t i = 0; i < depth; ++i) {
        level[i] = static_cast<int8_t>(NearestInteger(weight[i] * inverse));
      }
    }
  };
  return Tensor::Computed(DType::kI8, weights.sizes(), round);
}

Tensor Halves(const Tensor& constant) {
  return RoundBalanced(constant, DType::kF16, [&](const List<float>& exact) {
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
}

Tensor NearestLevels(const Tensor& constant, const Grid& grid) {
  Allowance::SpendOnTable(constant.count() - constant.Compact().count());
  const auto zero = static_cast<float>(grid.zero_point);
  const auto lowest = static_cast<float>(Lowest(grid.dtype)) - zero;
  const auto highest = static_cast<float>(Highest(grid.dtype)) - zero;
  std::string levels;
  for (const Tensor& block : constant.Blocks(kBlockBytes)) {
    List<float> values = block.values<float>();
    for (float& value : values) {
      value = NearestInteger(std::clamp(value / grid.scale, lowest, highest)) + zero;
    }
    levels += Tensor::Of(grid.dtype, {values.size()}, values).bytes().text();
  }
  return {grid.dtype, constant.sizes(), Bytes::Own(std::move(levels))};
}

Tensor ZeroPointAt(int64_t level) { return Tensor::Of(DType::kI32, {}, Ints{level}); }

Value DequantizeParts(Graph& graph, const List<Tensor>& parts) {
  const Values values = parts.Map([&](const Tensor& part) { return Constant(graph, part); });
  return Dequantize(values[0], values[1], values[2]);
}

}  // namespace

List<float> RowPeaks(const Tensor& tensor) {
  List<float> peaks(tensor.rank() > 1 ? tensor.sizes()[0] : 1);
  if (tensor.count() == 0) return peaks;
  Allowance::SpendOnTable(tensor.count() - tensor.Compact().count());
  const int64_t row = tensor.count() / peaks.size();
  int64_t position = 0;
  for (const Tensor& block : tensor.Blocks(kBlockBytes)) {
    const List<float> values = block.values<float>();
    for (int64_t begin = 0, length = 0; begin < values.size(); begin += length) {
      length = std::min(row - position % row, values.size() - begin);
      // The bits of magnitudes are ordered as their values are, and those of a NaN come last.
      auto largest = std::bit_cast<int32_t>(peaks[position / row]);
      for (const float value : std::span(values.data() + begin, length)) {
        largest = std::max(largest, std::bit_cast<int32_t>(value) & INT32_MAX);
      }
      peaks[position / row] =
          std::bit_cast<float>(std::min(largest, std::bit_cast<int32_t>(INFINITY)));
      position += length;
    }
  }
  return peaks;
}

WeightRounder::Memory& WeightRounder::MemoryOf(const Tensor& constant) {
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = memories_.equal_range(constant.ViewHash()); entry != end; ++entry) {
    if (entry->second->constant.IsSameView(constant)) return *entry->second;
  }
  return *memories_.emplace(constant.ViewHash(), std::make_unique<Memory>(constant))->second;
}

const List<float>& WeightRounder::RowPeaksOf(const Tensor& tensor) {
  Memory& memory = MemoryOf(tensor);
  const std::lock_guard lock(memory.mutex);
  if (!memory.row_peaks) memory.row_peaks = RowPeaks(tensor);
  return *memory.row_peaks;
}

List<Tensor> WeightRounder::Remembered(const Tensor& constant, const List<double>& key,
                                       const std::function<List<Tensor>()>& round) {
  Memory& memory = MemoryOf(constant);
  const std::lock_guard lock(memory.mutex);
  List<Tensor>& parts = memory.roundings[key];
  if (parts.empty()) parts = round();
  return parts;
}

List<Tensor> WeightRounder::Int8PartsOf(const Tensor& weights, const List<double>& least_scales) {
  const List<float>& peaks = RowPeaksOf(weights);
  const List<double> scales = Range(peaks.size()).Map([&](int64_t channel) -> double {
    const double own = std::max(peaks[channel] / kLargestLevel, 1e-12);
    const double least = least_scales.empty() ? 0 : least_scales[channel];
    Require(std::isfinite(own) && std::isfinite(least), "a weight is not finite");
    // A power of two serves the slightly different ranges of several plans.
    return static_cast<float>(own >= least ? own : std::exp2(std::ceil(std::log2(least))));
  });
  return Remembered(weights, scales, [&]() -> List<Tensor> {
    return {(options_.streams ? StreamedInt8Levels : Int8Levels)(weights, scales),
            PerChannel(weights, scales), ZeroPointAt(0)};
  });
}

Value WeightRounder::ToInt8(Value weights, const List<double>& least_scales) {
  return DequantizeParts(weights.graph(), Int8PartsOf(*weights.constant(), least_scales));
}

Value WeightRounder::ToGrid(Value constant, const Grid& grid) {
  const List<double> key = {Lowest(grid.dtype), grid.scale, static_cast<double>(grid.zero_point)};
  const auto round = [&]() -> List<Tensor> {
    return {NearestLevels(*constant.constant(), grid), Tensor::Filled(DType::kF32, {}, grid.scale),
            ZeroPointAt(grid.zero_point)};
  };
  return DequantizeParts(constant.graph(), Remembered(*constant.constant(), key, round));
}

Value WeightRounder::ToFloat16(Value constant) {
  const Tensor& tensor = *constant.constant();
  if (std::ranges::max(RowPeaksOf(tensor)) > Highest(DType::kF16)) return constant;
  const auto round = [&]() -> List<Tensor> {
    return {options_.streams ? tensor.ConvertedTo(DType::kF16) : Halves(tensor),
            Tensor::Filled(DType::kF32, {}, 1), ZeroPointAt(0)};
  };
  return DequantizeParts(constant.graph(), Remembered(tensor, {}, round));
}

const RoundedBlocks& WeightRounder::BlocksOf(const Tensor& weights) {
  Memory& memory = MemoryOf(weights);
  const std::lock_guard lock(memory.mutex);
  if (!memory.blocks) memory.blocks = RoundInBlocks(weights, block_size());
  return memory.fitted ? *memory.fitted : *memory.blocks;
}

bool WeightRounder::FitsBlocks(const Tensor& weights) {
  // Normally distributed weights are off by 9%. More comes from outliers, or from tiny scales.
  constexpr double kLargestError = 0.15;
  return weights.rank() == 2 && weights.sizes()[0] > 1 && weights.sizes()[1] > block_size() &&
         weights.sizes()[1] % block_size() == 0 && BlocksOf(weights).error <= kLargestError;
}

void WeightRounder::SetFitted(const Tensor& weights, std::optional<RoundedBlocks> blocks) {
  Memory& memory = MemoryOf(weights);
  const std::lock_guard lock(memory.mutex);
  memory.fitted = std::move(blocks);
  memory.spread_scales.reset();
}

Value WeightRounder::ToInt4(Value weights) {
  const Tensor& tensor = *weights.constant();
  if (!FitsBlocks(tensor)) return {};
  const RoundedBlocks& blocks = BlocksOf(tensor);
  Memory& memory = MemoryOf(tensor);
  const std::lock_guard lock(memory.mutex);
  if (!memory.spread_scales) {
    memory.spread_scales = SpreadOverBlocks(blocks.scales.ConvertedTo(DType::kF32), block_size());
  }
  return DequantizeParts(weights.graph(), {blocks.levels, *memory.spread_scales, ZeroPointAt(0)});
}

}  // namespace liteconv
