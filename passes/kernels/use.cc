#include "passes/kernels/use.h"

#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/resize.h"
#include "ir/ops/stored.h"
#include "ir/types/axes.h"
#include "ir/types/quantization.h"
#include "passes/kernels/padding.h"
#include "passes/kernels/runtimes.h"
#include "passes/kernels/table.h"

namespace liteconv {
namespace {

const TensorUse& TensorAt(const List<TensorUse>& tensors, int64_t position) {
  static const TensorUse absent;
  return position < tensors.size() ? tensors[position] : absent;
}

// `dynamic_sizes` collects the sizes that have been given a negative number so far.
TensorUse TensorUseOf(Value value, Dims& dynamic_sizes) {
  if (!value) return {};
  const auto number = [&](Dim size) {
    if (size.is_static()) return size.size();
    if (!dynamic_sizes.Contains(size)) dynamic_sizes.push_back(size);
    return -1 - dynamic_sizes.IndexOf(size);
  };
  const Dims& shape = value.shape();
  TensorUse use = {
      .is_present = true,
      .dtype = value.dtype(),
      .shape = shape.Map(number),
      .may_be_empty =
          shape.Contains(0) || SymbolsOf(shape).Any([](Dim each) { return each.lowest() == 0; }),
      .is_constant = IsWeight(value) || value.DefinedBy(ops::kStored) != nullptr,
      .is_stored_in_halves =
          IsQuantizedConstant(value) && value.node().operand(0).dtype() == DType::kF16,
      .is_stored_in_integers =
          IsQuantizedConstant(value) && value.node().operand(0).dtype() != DType::kF16,
  };
  if (const SharedQuantization& quantization = value.type().quantization) {
    const List<float>& scales = quantization->scales;
    use.dtype = HolderOf(quantization->storage);
    use.is_in_blocks = quantization->granularity == Granularity::kBlock;
    use.is_per_channel = use.is_in_blocks || !scales.AllAre(scales[0]);
    use.scale = use.is_per_channel ? 0 : scales[0];
    use.zero_point = quantization->zero_points[0];
  }
  if (use.shape.AllAre(1) && value.dtype() != DType::kString) use.number = SplatOf(value);
  return use;
}

// The operands in the builtin's order, with the axis that some builtins take as one.
Values OperandsOf(const Node& node) {
  const Values& operands = node.operands();
  const bool omits_bias =
      (node.Is(ops::kFullyConnected) || node.Is(ops::kConvTranspose)) && SplatOf(operands[2]) == 0;
  const Values used = omits_bias ? operands.With(2, {}) : operands;
  if (IsRowLookup(node)) return operands.Pick({1, 0});
  if (node.Is(ops::kConvTranspose)) return {{}, used[1], used[0], used[2]};
  return node.Is(ops::kPad) ? used.Inserting(1, {}) : used;
}

// Of a reduction along several axes, the last.
std::optional<int64_t> AxisOperandOf(const Node& node) {
  if (node.Is(ops::kReverse) && node[kAxes].size() == 1) return node[kAxes][0];
  if (node.Is(ops::kSum) || node.Is(ops::kMean) || node.Is(ops::kProd))
    return node[kAxes].empty() ? 0 : node[kAxes].back();
  const bool has_axis = node.Is(ops::kArgMax) || node.Is(ops::kArgMin) || node.Is(ops::kCumsum);
  return has_axis ? std::optional(node[kAxis]) : std::nullopt;
}

KernelOptions OptionsOf(const Node& node) {
  KernelOptions options;
  if (node.Is(ops::kBatchMatMul)) {
    options.adjoint = node[kAdjointLhs] || node[kAdjointRhs];
  } else if (node.Is(ops::kResizeLinear) || node.Is(ops::kResizeNearest)) {
    options.align_corners = node[kAlignCorners];
    options.half_pixel_centers = node[kHalfPixel];
  } else if (node.Is(ops::kGather)) {
    options.batch_dims = node[kBatchDims] != 0;
  } else if (node.Is(ops::kCumsum)) {
    options.exclusive_or_reverse = node[kExclusive] || node[kBackwards];
  } else if (node.Is(ops::kFullyConnected)) {
    options.keep_num_dims = node.type().rank() != 2;
  } else if (node.Is(ops::kMirrorPad)) {
    options.symmetric = node[kSymmetric];
  } else if (node.Is(ops::kLeakyRelu)) {
    options.alpha = node[kAlpha];
  } else if (node.Is(ops::kConvTranspose) && node.type().rank() == 4) {
    options.same_padding = TransposedPadding(node) == KernelPadding::kSame;
    options.strides = {node[kStrides][0], node[kStrides][1]};
  } else if (node.Is(ops::kAvgPool)) {
    for (const int64_t size : node[kWindow]) options.taps *= size;
  }
  return options;
}

// To the GPU a vector is a batch of single channels.
Dim ChannelsOf(Value x) { return x.rank() < 2 ? 1 : x.dim(-1); }

bool FillsLanes(Value operand, const Node& node) {
  return node.op().Has(kElementwise) && (operand.rank() == 0 || operand.dim(-1) == 1) &&
         ChannelsOf(node.result()) != 1;
}

bool SpoilsZero(const Node& node) {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  if (node.Is(kDiv) || node.Is(kFloorDiv) || node.Is(kFloorMod)) {
    // A divisor that is broadcast along the last axis fills the idle lanes too.
    return !FillsLanes(node.operand(1), node) && !SplatOf(node.operand(1));
  }
  return node.Is(kRsqrt) || node.Is(kSqrt) || node.Is(kLog) || node.Is(kPow) || node.Is(kAtan2);
}

// Looks back through the ops that work lane by lane.
bool LanesMayBeNan(Value x) {
  constexpr int64_t kMostVisited = 32;
  if (x.rank() < 2 || !IsFloat(x.dtype()) || FloorMod(x.dim(-1), kChannelsPerTexel) == 0)
    return false;
  Values reached = {x};
  for (int64_t i = 0; i < std::min(reached.size(), kMostVisited); ++i) {
    const Node& node = reached[i].node();
    if (SpoilsZero(node)) return true;
    const bool mixes_lanes = node.Is(ops::kFullyConnected) || node.Is(ops::kBatchMatMul) ||
                             node.Is(ops::kConvTranspose) || node.Is(ops::kPad) ||
                             (node.Is(ops::kConv) && Groups(node) == 1);
    if (mixes_lanes && !(node.Is(ops::kPad) && node.operand(0).dim(-1) == x.dim(-1))) continue;
    for (const Value operand : node.operands()) {
      if (!FillsLanes(operand, node) && IsFloat(operand.dtype()) &&
          FloorMod(ChannelsOf(operand), kChannelsPerTexel) != 0 && !reached.Contains(operand)) {
        reached.push_back(operand);
      }
    }
  }
  return false;
}

bool FollowsPrelu(Value x) {
  constexpr int kFarthest = 8;
  for (int step = 0; step < kFarthest && x.node().op().Has(kElementwise); ++step) {
    if (x.DefinedBy(ops::kPrelu) != nullptr) return true;
    x = x.node().operand(0);
  }
  return false;
}

Surroundings SurroundingsOf(const Node& node) {
  Surroundings around;
  const Values& operands = node.operands();
  if (operands.empty()) return around;
  const Node* clamp = operands[0].DefinedBy(ops::kClamp);
  around.operand_is_signed = clamp == nullptr || (*clamp)[kLower] < 0;
  const Value last = operands.back();
  around.repeats_operand = (operands.size() > 1 && operands[0] == operands[1]) ||
                           (!IsWeight(last) && operands.IndexOf(last) + 1 < operands.size());
  around.lanes_may_be_nan = !node.op().Has(kElementwise) && LanesMayBeNan(operands[0]);
  around.follows_prelu = node.Is(ops::kLeakyRelu) && FollowsPrelu(operands[0]);
  const Node* sum = operands[0].DefinedBy(ops::kAdd);
  around.follows_sum = sum != nullptr && sum->operands().All([&](Value term) {
    return !IsWeight(term) && term.shape() == sum->shape();
  });
  around.follows_layer = operands.Any([](Value x) {
    // The GPU drops a reshape that leaves its image as it is.
    const Node& writer =
        x.DefinedBy(ops::kReshape) != nullptr ? x.node().operand(0).node() : x.node();
    return writer.Is(ops::kConv) || writer.Is(ops::kConvTranspose) ||
           writer.Is(ops::kFullyConnected);
  });
  const Node* reader = nullptr;
  for (const Use use : node.result().uses()) {
    if (use.user->Is(ops::kOutput)) {
      around.result_is_output = true;
    } else if (std::exchange(reader, use.user) != nullptr) {
      return around;
    }
  }
  const KernelSpec* spec = reader != nullptr ? KernelFor(*reader) : nullptr;
  if (spec == nullptr) return around;
  around.only_reader = spec->name;
  around.reader_has_constant = reader->operands().size() == 2 && reader->operands().Any(IsWeight);
  return around;
}

}  // namespace

double TensorUse::count() const {
  double count = 1;
  for (const int64_t size : shape) {
    if (size < 0) return INFINITY;
    count *= static_cast<double>(size);
  }
  return count;
}

const TensorUse& KernelUse::operand(int64_t position) const { return TensorAt(operands, position); }

const TensorUse& KernelUse::result() const { return TensorAt(results, 0); }

std::optional<int64_t> KernelUse::axis() const {
  const std::optional<double> named = operand(1).number;
  const int64_t rank = operand(0).rank();
  if (!named || !(*named >= static_cast<double>(-rank) && *named < static_cast<double>(rank))) {
    return std::nullopt;
  }
  return (static_cast<int64_t>(*named) + rank) % rank;
}

KernelUse UseOf(const Node& node) {
  KernelUse use = UseOf(OperandsOf(node), node.results());
  if (const std::optional<int64_t> axis = AxisOperandOf(node)) {
    use.operands.push_back(
        {.is_present = true, .dtype = DType::kI32, .is_constant = true, .number = *axis});
  }
  // The builtin has its output channels last.
  if (node.Is(ops::kConv) && KernelFor(node)->name == "DEPTHWISE_CONV_2D") {
    use.operands[1].shape = use.operands[1].shape.Pick({3, 1, 2, 0});
  }
  use.options = OptionsOf(node);
  use.around = SurroundingsOf(node);
  return use;
}

KernelUse UseOf(const Values& operands, const Values& results) {
  Dims dynamic_sizes;
  const auto describe = [&](Value value) { return TensorUseOf(value, dynamic_sizes); };
  return {.operands = operands.Map(describe), .results = results.Map(describe)};
}

}  // namespace liteconv
