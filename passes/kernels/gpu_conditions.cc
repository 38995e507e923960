// The conditions under which LiteRT's GPU accelerator fails. It holds every tensor as an image
// [batch, height, width, channels], with the channels packed in fours. A vector becomes a batch,
// and of a higher rank the first axis is the batch and the last the channels. Many of its faults
// come from kernels that lay a constant or an axis out in another way.
#include <algorithm>
#include <cmath>
#include <functional>

#include "passes/kernels/conditions.h"
#include "passes/kernels/runtimes.h"
#include "passes/kernels/use.h"

namespace liteconv {
namespace {

constexpr int64_t kImageRank = kGpuRuntime.highest_rank;

// Applies `holds` to the constant and the computed operand of an op that has one of each.
bool OfConstantAndOther(const KernelUse& use,
                        bool (*holds)(const TensorUse& constant, const TensorUse& other)) {
  const TensorUse& a = use.operand(0);
  const TensorUse& b = use.operand(1);
  return a.is_constant != b.is_constant && (a.is_constant ? holds(a, b) : holds(b, a));
}

bool IsPlainInteger(const TensorUse& tensor) {
  return tensor.dtype && !IsFloat(*tensor.dtype) && !tensor.is_quantized();
}

bool HasBatch(const TensorUse& tensor) { return tensor.rank() > 0 && tensor.shape[0] != 1; }

bool HasComputedScalar(const KernelUse& use) {
  return use.operands.All(std::mem_fn(&TensorUse::is_computed)) &&
         (use.operand(0).rank() == 0) != (use.operand(1).rank() == 0);
}

bool IsMisplaced(const TensorUse& constant, const TensorUse& other) {
  if (constant.rank() > other.rank() && HasBatch(other)) return true;
  if (IsPlainInteger(constant)) return constant.rank() < other.rank() && constant.count() > 1;
  return constant.rank() >= other.rank() && constant.rank() < kImageRank && HasBatch(constant);
}

bool AddsBatch(const TensorUse& constant, const TensorUse& other) {
  return !IsPlainInteger(constant) && constant.rank() == kImageRank && HasBatch(constant) &&
         (other.rank() < kImageRank || !HasBatch(other));
}

// A constant of one element becomes a float in the shader's text.
bool LosesSingleConstant(const TensorUse& constant, const TensorUse& /*other*/) {
  if (constant.count() != 1) return false;
  return constant.dtype == DType::kBool ||
         (IsPlainInteger(constant) && constant.number &&
          static_cast<float>(*constant.number) != *constant.number);
}

bool HasIntegerConstantLeft(const KernelUse& use) {
  const TensorUse& left = use.operand(0);
  return left.is_constant && IsPlainInteger(left) && left.count() > 1 &&
         use.operand(1).is_computed() && use.operand(1).count() == use.result().count();
}

bool BroadcastsBranch(const KernelUse& use) {
  return Ints{1, 2}.Any([&](int64_t position) {
    const TensorUse& branch = use.operand(position);
    return !(branch.is_constant && branch.rank() == 0) && branch.count() != use.result().count();
  });
}

bool HasOperandOfLowerRank(const KernelUse& use) {
  return use.operands.Any(
      [&](const TensorUse& each) { return each.rank() > 0 && each.rank() < use.result().rank(); });
}

// The kernel takes one slope for each channel, or for each element of a single image.
bool HasIrregularSlopes(const KernelUse& use) {
  const TensorUse& x = use.operand(0);
  const TensorUse& slopes = use.operand(1);
  if (!slopes.is_constant || x.rank() < 2 || slopes.rank() == 0) return true;
  const bool is_per_channel = slopes.shape.back() == x.shape.back() &&
                              slopes.count() == static_cast<double>(slopes.shape.back());
  return !is_per_channel && !(x.rank() == kImageRank && slopes.rank() >= 3 && !HasBatch(x) &&
                              slopes.count() == x.count());
}

// The kernel takes the magnitude's power, except for a few small exponents.
bool MayRaiseNegative(const KernelUse& use) {
  const std::optional<double> exponent = use.operand(1).number;
  return !exponent || std::abs(std::fmod(*exponent, 2)) == 1;
}

bool HasRaggedLastAxis(const KernelUse& use) {
  const Ints& shape = use.operand(0).shape;
  return !shape.empty() && shape.back() % kChannelsPerTexel != 0;
}

bool WorksAlongRaggedLastAxis(const KernelUse& use) {
  const TensorUse& x = use.operand(0);
  return x.rank() > 1 && use.axis() == x.rank() - 1 && HasRaggedLastAxis(use);
}

// Threads share a long axis, and of equal elements any may then win.
bool WorksAlongLongAxis(const KernelUse& use) {
  constexpr int64_t kLongestForOneThread = 16;
  const std::optional<int64_t> axis = use.axis();
  return axis && use.operand(0).shape[*axis] > kLongestForOneThread;
}

bool PadsSingleBatch(const KernelUse& use) {
  return use.operand(0).rank() >= 3 && !HasBatch(use.operand(0)) && HasBatch(use.result());
}

bool IsReadBy(const KernelUse& use, std::initializer_list<std::string_view> builtins) {
  return std::ranges::count(builtins, use.around.only_reader) > 0;
}

bool PadsSpaceOnly(const KernelUse& use) {
  const Ints& from = use.operand(0).shape;
  const Ints& to = use.result().shape;
  return from.size() == kImageRank && to.size() == kImageRank && from.back() == to.back() &&
         (from[0] == to[0] || from[0] < 0);
}

// The pad becomes the window's own padding.
bool IsMergedIntoWindow(const KernelUse& use) {
  return PadsSpaceOnly(use) &&
         IsReadBy(use, {"AVERAGE_POOL_2D", "CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D"});
}

bool IsMerged(const KernelUse& use) {
  return IsMergedIntoWindow(use) || (IsReadBy(use, {"ADD"}) && !PadsSpaceOnly(use));
}

// A maximum ignores its own padding, as it would ignore such a fill.
bool FillNeverWins(const KernelUse& use) {
  const TensorUse& fill = use.operand(2);
  const bool is_lowest = fill.is_quantized() ? !fill.number || fill.number == Lowest(*fill.dtype)
                                             : fill.number <= Lowest(DType::kF32);
  return PadsSpaceOnly(use) && IsReadBy(use, {"MAX_POOL_2D"}) && is_lowest;
}

// The fill is written into the shader's text with six decimals.
bool HasUnprintableFill(const KernelUse& use) {
  const TensorUse& fill = use.operand(2);
  if (!fill.number || fill.is_quantized() || FillNeverWins(use)) return false;
  const double printed = std::round(*fill.number * 1e6) / 1e6;
  return !(std::abs(printed - *fill.number) <= 1e-5 * std::abs(*fill.number));
}

// The GPU folds such an op into the layer after it, and then no longer computes the output.
bool IsOutputOfConstant(const KernelUse& use) {
  return use.around.result_is_output && use.operands.Any([](const TensorUse& each) {
    return each.is_constant &&
           (each.rank() == 0 || each.count() == static_cast<double>(each.shape.back()));
  });
}

// A kernel masks the idle lanes by multiplying them with zero, which leaves NaN as it is.
bool ReducesLastAxis(const KernelUse& use) {
  const TensorUse& x = use.operand(0);
  const TensorUse& axes = use.operand(1);
  const bool is_reduction = IsPlainInteger(axes);
  if (!is_reduction) return true;
  if (const std::optional<int64_t> axis = use.axis()) return axis == x.rank() - 1;
  return x.rank() > 0 && (use.result().rank() == 0 || use.result().shape.back() != x.shape.back());
}

bool HasComputedWeights(const KernelUse& use) { return use.operand(1).is_computed(); }

// Whether the input's last axis is not the one that the weights read.
bool ChannelsDiffer(const KernelUse& use) {
  const Ints& input = use.operand(0).shape;
  const Ints& weights = use.operand(1).shape;
  return !input.empty() && !weights.empty() && input.back() != weights.back() &&
         weights.back() >= 0;
}

// With integer weights it also fails to merge the leading axes.
bool Flattens(const KernelUse& use) {
  const Ints& input = use.operand(0).shape;
  const bool merges_rows =
      !use.options.keep_num_dims && input.size() > 2 && !input.Sub(1, input.size() - 1).AllAre(1);
  return ChannelsDiffer(use) ||
         (merges_rows && use.operand(1).is_quantized() && !HasComputedWeights(use));
}

bool HasComputedGroups(const KernelUse& use) {
  // A dynamic number of channels has to be that of the weights.
  return HasComputedWeights(use) && ChannelsDiffer(use) && use.operand(0).shape.back() >= 0;
}

bool BroadcastsBatch(const KernelUse& use) {
  const TensorUse& lhs = use.operand(0);
  const TensorUse& rhs = use.operand(1);
  if (lhs.rank() < 2 || rhs.rank() < 2 || (rhs.is_constant && rhs.rank() == 2)) return false;
  const auto batch = [](const TensorUse& each) {
    return each.shape.Sub(0, each.rank() - 2).Map([](int64_t size) {
      return std::max<int64_t>(size, -1);
    });
  };
  return batch(lhs) != batch(rhs);
}

// The kernel works SAME padding out from the input's size, as if it were a plain convolution.
bool ShiftsCrop(const KernelUse& use) {
  const Ints& input = use.operand(2).shape;
  const Ints& weights = use.operand(1).shape;
  const Ints& result = use.result().shape;
  if (!use.options.same_padding || input.size() != kImageRank || weights.size() != kImageRank ||
      result.size() != kImageRank) {
    return false;
  }
  return Ints{1, 2}.Any([&](int64_t axis) {
    const int64_t stride = std::max<int64_t>(use.options.strides.at(axis - 1), 1);
    const int64_t taps = weights[axis];
    const auto differs = [&](int64_t from, int64_t to) {
      return std::max<int64_t>(taps - 1 - (from - 1) % stride, 0) / 2 !=
             std::max<int64_t>((from - 1) * stride + taps - to, 0) / 2;
    };
    if (input[axis] >= 0 && result[axis] >= 0) return differs(input[axis], result[axis]);
    // The two sizes at which the kernel's padding is widest and narrowest.
    return differs(1, stride) || differs(stride, stride * stride);
  });
}

}  // namespace

namespace when {

constexpr Condition kComputedScalar{"$0 of a computed scalar and a larger tensor",
                                    HasComputedScalar};
constexpr Condition kMisplacedConstant{
    "$0 with a constant that it lays along the wrong axes",
    [](const KernelUse& use) { return OfConstantAndOther(use, IsMisplaced); }};
constexpr Condition kConstantAddsBatch{
    "$0 with a constant that broadcasts the first axis",
    [](const KernelUse& use) { return OfConstantAndOther(use, AddsBatch); }};
constexpr Condition kIntegerConstantLeft{"$0 with a constant tensor of integers on the left",
                                         HasIntegerConstantLeft};
constexpr Condition kSingleConstant{
    "$0 with a single constant that is no float32 number",
    [](const KernelUse& use) { return OfConstantAndOther(use, LosesSingleConstant); }};
constexpr Condition kRepeatedOperand{
    "$0 of a tensor with itself", [](const KernelUse& use) { return use.around.repeats_operand; }};
constexpr Condition kBroadcastBranch{"$0 that broadcasts a branch", BroadcastsBranch};
constexpr Condition kConditionOfLowerRank{"$0 with operands of different ranks",
                                          HasOperandOfLowerRank};
constexpr Condition kSteepSlope{"$0 with a slope above 1 or below 0", [](const KernelUse& use) {
                                  return use.options.alpha > 1 || use.options.alpha < 0;
                                }};
constexpr Condition kIrregularSlopes{"$0 without one constant slope per channel",
                                     HasIrregularSlopes};
constexpr Condition kMayRaiseNegative{"$0 of a negative base", MayRaiseNegative};

constexpr Condition kVector{"$0 of a vector",
                            [](const KernelUse& use) { return use.operand(0).rank() == 1; }};
constexpr Condition kRaggedLastAxis{"$0 of a last axis that is no multiple of 4",
                                    HasRaggedLastAxis};
constexpr Condition kAlongRaggedLastAxis{"$0 along a last axis that is no multiple of 4",
                                         WorksAlongRaggedLastAxis};
constexpr Condition kAlongFirstOfFewAxes{
    "$0 along the first axis below rank 4",
    [](const KernelUse& use) { return use.axis() == 0 && use.operand(0).rank() < kImageRank; }};
constexpr Condition kAlongLongAxis{"$0 of equal elements along a long axis", WorksAlongLongAxis};
constexpr Condition kExclusiveOrReverse{"exclusive or reverse $0", [](const KernelUse& use) {
                                          return use.options.exclusive_or_reverse;
                                        }};
constexpr Condition kBelowRank3{"$0 below rank 3",
                                [](const KernelUse& use) { return use.operand(0).rank() < 3; }};
constexpr Condition kBatchOfRank3{
    "$0 of rank 3 with a first axis above 1",
    [](const KernelUse& use) { return use.operand(0).rank() == 3 && HasBatch(use.operand(0)); }};
constexpr Condition kPadsSingleBatch{"$0 along a first axis of size 1", PadsSingleBatch};
constexpr Condition kSymmetricMode{"symmetric $0",
                                   [](const KernelUse& use) { return use.options.symmetric; }};

constexpr Condition kPadsForAverage{
    "$0 before AVERAGE_POOL_2D",
    [](const KernelUse& use) { return PadsSpaceOnly(use) && IsReadBy(use, {"AVERAGE_POOL_2D"}); }};
constexpr Condition kZerosMayWin{
    "$0 of signed values before MAX_POOL_2D", [](const KernelUse& use) {
      return PadsSpaceOnly(use) && IsReadBy(use, {"MAX_POOL_2D"}) && use.around.operand_is_signed;
    }};
constexpr Condition kMergedAndOutput{
    "$0 that is an output and is merged with the next op",
    [](const KernelUse& use) { return use.around.result_is_output && IsMerged(use); }};
constexpr Condition kOutputBeforeConstant{
    "$0 that is an output and that a constant is added to or scales", [](const KernelUse& use) {
      return use.around.result_is_output && IsReadBy(use, {"ADD", "MUL"}) &&
             use.around.reader_has_constant;
    }};
constexpr Condition kShiftedOutputBeforeLayer{
    "$0 of a constant that is an output and a layer's input", [](const KernelUse& use) {
      return IsOutputOfConstant(use) && IsReadBy(use, {"CONV_2D", "FULLY_CONNECTED"});
    }};
constexpr Condition kScaledOutputBeforeLayer{
    "$0 by a constant that is an output and a layer's input", [](const KernelUse& use) {
      return IsOutputOfConstant(use) &&
             IsReadBy(use, {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"});
    }};
constexpr Condition kSpoiltLanes{
    "$0 over a last axis that is no multiple of 4, after a division or a root",
    [](const KernelUse& use) { return use.around.lanes_may_be_nan && ReducesLastAxis(use); }};
constexpr Condition kAfterPrelu{"$0 after a layer with PRELU",
                                [](const KernelUse& use) { return use.around.follows_prelu; }};
constexpr Condition kFillIsDropped{
    "$0 before a convolution, a pool or ADD",
    [](const KernelUse& use) { return IsMerged(use) && !FillNeverWins(use); }};
constexpr Condition kUnprintableFill{"$0 with a tiny or infinite fill", HasUnprintableFill};
constexpr Condition kComputedFill{
    "$0 with a computed fill", [](const KernelUse& use) { return use.operand(2).is_computed(); }};

constexpr Condition kIndicesNoVector{"$0 whose indices are no vector", [](const KernelUse& use) {
                                       return use.operand(1).rank() != 1;
                                     }};
constexpr Condition kComputedBegin{
    "$0 with computed bounds", [](const KernelUse& use) {
      return use.operands.size() > 1 &&
             use.operands.Sub(1).Any(std::mem_fn(&TensorUse::is_computed));
    }};
constexpr Condition kConstantOperand{
    "$0 with a constant operand", [](const KernelUse& use) {
      return use.operands.Any([](const TensorUse& each) { return each.is_constant; });
    }};
constexpr Condition kHalfTable{"$0 from FLOAT16 weights", [](const KernelUse& use) {
                                 return use.operand(0).is_stored_in_halves;
                               }};
constexpr Condition kConstantInput{"$0 of a constant",
                                   [](const KernelUse& use) { return use.operand(0).is_constant; }};
constexpr Condition kComputedBias{"$0 with a computed bias", [](const KernelUse& use) {
                                    return use.operands.size() > 2 &&
                                           use.operands.back().is_computed() &&
                                           use.operands.back().rank() == 1;
                                  }};
constexpr Condition kComputedWeightsWithBias{
    "$0 with computed weights and a bias", [](const KernelUse& use) {
      return HasComputedWeights(use) && use.operand(2).is_present && !use.result().is_quantized();
    }};
constexpr Condition kComputedGroups{"grouped $0 with computed weights", HasComputedGroups};
constexpr Condition kComputedMultiplier{"$0 with computed weights and a multiplier",
                                        HasComputedGroups};
// The GPU runs such a DEQUANTIZE like any op, so to the layer its weights are computed.
constexpr Condition kDequantizedGroups{
    "$0 with dequantized weights and groups or a multiplier", [](const KernelUse& use) {
      const TensorUse& weights = use.operand(1);
      return weights.is_stored_in_integers && !weights.is_quantized() && ChannelsDiffer(use);
    }};
constexpr Condition kFlattens{"$0 that flattens its input", Flattens};
constexpr Condition kBroadcastBatch{"$0 that broadcasts its batch", BroadcastsBatch};
constexpr Condition kShiftedCrop{"$0 with SAME padding at this size", ShiftsCrop};

}  // namespace when
}  // namespace liteconv
