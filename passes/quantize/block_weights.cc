#include "passes/quantize/block_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/constants/nibbles.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/stored.h"

namespace liteconv {
namespace {

// The scales or the zero points of a quantized constant, one for each element.
Tensor SpreadPart(Value weights, int64_t operand) {
  return weights.node().operand(operand).constant()->Broadcast(Sizes(weights.shape()));
}

// The level that 4-bit integers lie around: 0, or 8 if they are unsigned. Empty for wider ones.
std::optional<int> MiddleOfNibbles(const Tensor& levels) {
  constexpr int64_t kPartBytes = 64 << 10;
  if (levels.is_known_to_hold_nibbles()) return levels.dtype() == DType::kI8 ? 0 : -kLowestNibble;
  float low = 0;
  float high = 0;
  for (const Tensor& part : levels.Blocks(kPartBytes)) {
    const auto [least, most] = std::ranges::minmax(part.values<float>());
    low = std::min(low, least);
    high = std::max(high, most);
  }
  for (const int middle : {0, -kLowestNibble}) {
    if (low >= static_cast<float>(middle + kLowestNibble) &&
        high <= static_cast<float>(middle + kHighestNibble)) {
      return middle;
    }
  }
  return std::nullopt;
}

// weight = scale * level + offset
struct KernelForm {
  int64_t block_size;
  Tensor levels, scales, offsets;
};

// A negative scale s turns into -s with the level -1 - q, which is in range, and the offset -s.
Tensor CentredLevels(const Tensor& levels, int middle, const Tensor& signs, int64_t size) {
  const auto centre = [=](int64_t first, int64_t count, std::byte* out) {
    const List<float> given = levels.Rows(first, count).values<float>();
    const List<float> sign = signs.Rows(first, count).values<float>();
    for (int64_t i = 0; i < given.size(); ++i) {
      const int level = static_cast<int>(given[i]) - middle;
      const float own = sign[i / size];
      out[i] = static_cast<std::byte>(own > 0 ? level : own < 0 ? -1 - level : 0);
    }
  };
  return Tensor::Computed(DType::kI8, levels.sizes(), centre, /*are_nibbles=*/true);
}

// Sets `reason` if there is none.
std::optional<KernelForm> KernelFormOf(Value weights, std::string& reason) {
  const Tensor& levels = *weights.node().operand(0).constant();
  const std::optional<int> middle = MiddleOfNibbles(levels);
  reason = "the runtime's blocks have 4 bits, and these have more";
  if (!middle) return std::nullopt;
  const int64_t size =
      std::gcd(BlockLength(SpreadPart(weights, 1)), BlockLength(SpreadPart(weights, 2)));
  reason = Cat("the runtime's blocks are multiples of ", kBlockUnit, " along each row");
  if (size % kBlockUnit != 0) return std::nullopt;

  constexpr float kLeastHalf = 0x1p-24F;
  const Tensor given = BlockParameters(SpreadPart(weights, 1), size);
  const List<float> exact = given.values<float>();
  const List<float> zeros = BlockParameters(SpreadPart(weights, 2), size).values<float>();
  List<float> scales = given.ConvertedTo(DType::kF16).values<float>();
  const List<float> signs = scales.Map([](float scale) {
    return scale > 0 ? 1.F : scale < 0 ? -1.F : 0.F;
  });
  List<float> offsets(scales.size());
  double error = 0;
  double signal = 0;
  for (int64_t i = 0; i < scales.size(); ++i) {
    error += std::pow(scales[i] - exact[i], 2);
    signal += std::pow(exact[i], 2);
    // With std::max, the sign of a zero would depend on the processor.
    const float flipped = scales[i] < 0 ? -scales[i] : 0;
    offsets[i] = scales[i] * (static_cast<float>(*middle) - zeros[i]) + flipped;
    if (std::abs(offsets[i]) > Highest(DType::kF16)) error = INFINITY;
    scales[i] = std::max(std::abs(scales[i]), kLeastHalf);
  }
  // That is the error of bfloat16, to which XNNPACK rounds the scales anyway.
  constexpr double kLargestError = 0x1p-9;
  reason = "the runtime's scales are float16, which does not hold these";
  if (!(std::sqrt(error) <= kLargestError * std::sqrt(signal))) return std::nullopt;
  const auto of = [&](DType dtype, const List<float>& values) {
    return Tensor::Of(dtype, given.sizes(), values);
  };
  return KernelForm{size, CentredLevels(levels, *middle, of(DType::kI8, signs), size),
                    of(DType::kF16, scales), of(DType::kF16, offsets)};
}

// What `reader` computes from the weights in their new form.
Value WithKernelForm(const Node& reader, const KernelForm& form) {
  Graph& graph = reader.graph();
  const Tensor scales = SpreadOverBlocks(form.scales.ConvertedTo(DType::kF32), form.block_size);
  const Value weights = Dequantize(Constant(graph, form.levels), Constant(graph, scales), {});
  const bool is_layer = reader.Is(ops::kFullyConnected);
  const Value main = Rebuild(reader, reader.operands().With(is_layer ? 1 : 0, weights));
  if (form.offsets.Splat() == 0) return main;
  const Value offsets = Dequantize(Constant(graph, form.offsets), Scalar(main, 1), {});
  const auto by_block = [&](Value x) {
    return Reshape(x, x.shape().With(x.rank() - 1, offsets.dim(1)) + Dims{form.block_size});
  };
  if (is_layer)
    return main + FullyConnected(Sum(by_block(reader.operand(0)), {-1}, false), offsets);
  const Value picked = Gather(offsets, reader.operand(1), 0);
  return Reshape(by_block(main) + Unsqueeze(picked, {-1}), main.shape());
}

bool HasBlockKernel(Use use) {
  return use.user->Is(ops::kFullyConnected) ? use.operand == 1 : PicksRows(*use.user);
}

}  // namespace

bool HasBlocks(Value weights) {
  if (!IsQuantizedConstant(weights) || !IsInteger(weights.node().operand(0).dtype())) return false;
  const Tensor scales = weights.node().operand(1).constant()->Compact();
  return scales.sizes().Filter([](int64_t size) { return size > 1; }).size() > 1;
}

bool PicksRows(const Node& node) {
  constexpr int64_t kShortestRow = 16;
  return node.Is(ops::kGather) && node[kAxis] == 0 && node[kBatchDims] == 0 &&
         node.operand(0).rank() == 2 && node.operand(0).dim(1).lowest() >= kShortestRow;
}

Value BlockTypes::Store(Value weights) {
  const Value levels = weights.node().operand(0);
  const Tensor& spread = *weights.node().operand(1).constant();
  if (!levels.constant()->is_known_to_hold_nibbles() || levels.dtype() != DType::kI8 ||
      SplatOf(weights.node().operand(2)) != 0) {
    return {};
  }
  for (auto [entry, end] = known_.equal_range(spread.ViewHash()); entry != end; ++entry) {
    if (entry->second.first.IsSameView(spread)) return Stored(levels, entry->second.second);
  }
  const int64_t size = BlockLength(spread);
  const SharedQuantization type =
      PerBlock(StorageType::kI4, 1, size, BlockParameters(spread, size).values<float>());
  known_.emplace(spread.ViewHash(), std::pair(spread, type));
  return Stored(levels, type);
}

void AdaptBlocks(Graph& graph, const Platform& platform, AdaptedBlocks& adapted) {
  for (const Node* node : graph.InOrder()) {
    if (!node->Is(ops::kDequantize) || !HasBlocks(node->result())) continue;
    const Value weights = node->result();
    const auto uses = List<Use>::From(weights.uses());
    std::string reason = "the target takes no weights in blocks";
    std::optional<KernelForm> form;
    if (platform.Has(Feature::kBlockWeights)) {
      reason = "only a dense layer or a table takes weights in blocks";
      if (!platform.Has(Feature::kBlockLookups) &&
          uses.Any([](Use use) { return PicksRows(*use.user); })) {
        reason = "the GPU takes no table in blocks";
      } else if (uses.All(HasBlockKernel)) {
        form = KernelFormOf(weights, reason);
      }
    }
    graph.set_origin(node->name());
    if (!form) {
      adapted.widened[reason].push_back(uses[0].user->name());
      graph.ReplaceUses(weights, SpellOutQuantization(*node));
      continue;
    }
    for (const Use use : uses) {
      graph.set_origin(use.user->name());
      adapted.layers += use.user->Is(ops::kFullyConnected) ? 1 : 0;
      graph.ReplaceUses(use.user->result(), WithKernelForm(*use.user, *form));
    }
  }
  graph.EraseUnused();
}

}  // namespace liteconv
