#include "passes/kernels/conditions.h"

#include <algorithm>
#include <functional>

#include "absl/strings/substitute.h"
#include "passes/kernels/runtimes.h"
#include "passes/kernels/use.h"

namespace liteconv {
namespace {

template <bool KernelOptions::*option>
bool Sets(const KernelUse& use) {
  return use.options.*option;
}

bool ExceedsXnnpackRank(const KernelUse& use) {
  const auto exceeds = [](const TensorUse& each) { return each.rank() > kXnnpack.highest_rank; };
  return use.operands.Any(exceeds) || use.results.Any(exceeds);
}

bool Broadcasts(const KernelUse& use) { return use.operand(0).shape != use.operand(1).shape; }

bool BroadcastsAboveRank4(const KernelUse& use) {
  return Broadcasts(use) && std::max(use.operand(0).rank(), use.operand(1).rank()) > 4;
}

bool HasEmptyOperand(const KernelUse& use) {
  return use.operands.Any([](const TensorUse& each) { return each.may_be_empty; });
}

bool IsGrouped(const KernelUse& use) {
  const Ints& input = use.operand(0).shape;
  const Ints& weights = use.operand(1).shape;
  if (input.empty() || weights.empty()) return false;
  // A dynamic number of channels has to be that of the weights.
  return input.back() >= 0 && weights.back() >= 0 && input.back() != weights.back();
}

bool ScalarAddsAxes(const KernelUse& use) {
  const auto adds_axes = [](const TensorUse& scalar, const TensorUse& other) {
    return scalar.is_constant && scalar.shape.AllAre(1) && scalar.rank() > other.rank();
  };
  const std::optional<DType> dtype = use.result().dtype;
  return dtype && IsFloat(*dtype) &&
         (adds_axes(use.operand(0), use.operand(1)) || adds_axes(use.operand(1), use.operand(0)));
}

bool IsHybridLayer(const KernelUse& use) {
  const TensorUse& weights = use.operand(1);
  return use.result().dtype == DType::kF32 && weights.is_present && weights.dtype != DType::kF32;
}

bool ProductScalesUp(const KernelUse& use) {
  const double result = use.result().scale;
  return result > 0 && use.operand(0).scale * use.operand(1).scale >= result;
}

bool HasNoElements(const KernelUse& use) {
  const auto is_empty = [](const TensorUse& each) { return each.shape.Contains(0); };
  // The new shape of a scalar is an empty constant.
  return use.results.Any(is_empty) || use.operands.Any([&](const TensorUse& each) {
    return each.is_computed() && is_empty(each);
  });
}

// A DEQUANTIZE of a constant is itself taken for a constant.
bool ReadsOnlyConstants(const KernelUse& use) {
  return !use.result().is_constant && !use.operands.Any(std::mem_fn(&TensorUse::is_computed));
}

}  // namespace

std::string Condition::Describe(std::string_view builtin) const {
  return absl::Substitute(std::string(phrase), std::string(builtin));
}

namespace when {

constexpr Condition kAlways{"$0", [](const KernelUse&) { return true; }};

constexpr Condition kAdjoint{"$0 with an adjoint flag", Sets<&KernelOptions::adjoint>};
constexpr Condition kAlignCorners{"$0 with align_corners", Sets<&KernelOptions::align_corners>};
constexpr Condition kBatchDims{"$0 with batch_dims", Sets<&KernelOptions::batch_dims>};
constexpr Condition kDilated{"dilated $0", Sets<&KernelOptions::dilation>};
constexpr Condition kFusedActivation{"$0 with a fused activation",
                                     Sets<&KernelOptions::fused_activation>};
constexpr Condition kHalfPixel{"$0 with half_pixel_centers",
                               Sets<&KernelOptions::half_pixel_centers>};
constexpr Condition kKeepsDims{"$0 with keep_num_dims", Sets<&KernelOptions::keep_num_dims>};
constexpr Condition kShrinksAxes{"$0 with a shrink_axis_mask",
                                 Sets<&KernelOptions::shrink_axis_mask>};

constexpr Condition kAboveRank4{"$0 above rank 4",
                                [](const KernelUse& use) { return use.operand(0).rank() > 4; }};
constexpr Condition kAboveRank5{"$0 above rank 5",
                                [](const KernelUse& use) { return use.operand(0).rank() > 5; }};
constexpr Condition kNotRank4{"$0 of a rank other than 4",
                              [](const KernelUse& use) { return use.operand(0).rank() != 4; }};
constexpr Condition kAboveXnnpackRank{"$0 above XNNPACK's highest rank", ExceedsXnnpackRank};

constexpr Condition kBroadcastsAboveRank4{"$0 that broadcasts above rank 4", BroadcastsAboveRank4};
constexpr Condition kEmptyOperand{"$0 of an empty tensor", HasEmptyOperand};
constexpr Condition kEmptyBroadcast{"$0 that broadcasts an empty tensor", [](const KernelUse& use) {
                                      return Broadcasts(use) && HasEmptyOperand(use);
                                    }};
constexpr Condition kGrouped{"grouped $0", IsGrouped};
constexpr Condition kScalarAddsAxes{"$0 with a constant number that adds axes", ScalarAddsAxes};
constexpr Condition kSeveralAxes{
    "$0 along several axes", [](const KernelUse& use) { return !use.operand(1).shape.AllAre(1); }};
constexpr Condition kTransposedWithBias{
    "$0 with a bias", [](const KernelUse& use) { return use.operand(3).is_present; }};

constexpr Condition kInt16Result{
    "INT16 $0", [](const KernelUse& use) { return use.result().dtype == DType::kI16; }};
constexpr Condition kPerChannelOperand{"$0 with a scale per channel", [](const KernelUse& use) {
                                         return use.operand(0).is_per_channel;
                                       }};
constexpr Condition kHybridLayer{"hybrid $0", IsHybridLayer};
constexpr Condition kBlockWeights{"$0 of weights in blocks",
                                  [](const KernelUse& use) { return use.operand(1).is_in_blocks; }};
constexpr Condition kProductScalesUp{"$0 that rescales by 1 or more", ProductScalesUp};

constexpr Condition kNoElements{"$0 without elements", HasNoElements};
constexpr Condition kOnlyConstants{"$0 of nothing but constants", ReadsOnlyConstants};
constexpr Condition kInt64Indices{"$0 with INT64 indices", [](const KernelUse& use) {
                                    return use.operand(1).dtype == DType::kI64;
                                  }};
constexpr Condition kInt64Result{
    "$0 to INT64", [](const KernelUse& use) { return use.result().dtype == DType::kI64; }};
constexpr Condition kToScalar{"$0 to a scalar",
                              [](const KernelUse& use) { return use.result().rank() == 0; }};

constexpr Condition kBranchSizesMayAgree{
    "$0 whose branches yield the same sizes in one call and different ones in the next"};
constexpr Condition kGrowingState{"$0 with a state that grows from no rows"};
constexpr Condition kLargeImage{"$0 of a large image"};
constexpr Condition kSquaredTranspose{"$0 of a transpose with itself"};

}  // namespace when
}  // namespace liteconv
