// Convolutions, matrix products, pools and resizes.
#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "passes/kernels/rows/rows.h"

namespace liteconv::rows {
namespace {

bool IsVolumetric(const Node& conv) { return conv.operand(1).rank() == 5; }

bool IsDepthwise(const Node& conv) {
  const Value weights = conv.operand(1);
  return weights.rank() == 4 && weights.dim(3) == 1 && Groups(conv) != 1;
}

// With 16-bit activations the bias is stored in 64 bits, of which liteconv relies on 40.
constexpr AccumulatorBits kLayerAccumulator = {.for_8_bits = 32, .for_16_bits = 40};

bool MultipliesPointwise(const KernelUse& use) {
  const Ints& weights = use.operand(1).shape;
  const Ints& input = use.operand(0).shape;
  return weights.size() == 4 && weights[1] == 1 && weights[2] == 1 && !input.empty() &&
         input.back() != weights.back();
}

bool StridesWithOneIntegerTap(const KernelUse& use) {
  const TensorUse& weights = use.operand(1);
  const Ints& input = use.operand(0).shape;
  return weights.is_quantized() && weights.rank() == 4 && weights.shape.Sub(1, 3).AllAre(1) &&
         input.size() == 4 && use.result().rank() == 4 &&
         use.result().shape.Sub(1, 3) != input.Sub(1, 3) && !use.result().shape.Sub(1, 3).AllAre(1);
}

constexpr Condition kInt16KeepsDims{"INT16 $0 with keep_num_dims", [](const KernelUse& use) {
                                      return when::kInt16.HoldsFor(use) &&
                                             when::kKeepsDims.HoldsFor(use);
                                    }};
constexpr Condition kQuantizedGroups{"quantized grouped $0", [](const KernelUse& use) {
                                       return use.result().is_quantized() &&
                                              when::kGrouped.HoldsFor(use);
                                     }};
constexpr Condition kPointwiseMultiplier{"$0 of one tap with a multiplier", MultipliesPointwise};
constexpr Condition kStridedPointwise{"$0 with a stride and quantized weights of one tap",
                                      StridesWithOneIntegerTap};

constexpr Gap kExceedsTexture = {&when::kWeightsBeyondTexture, kMiscomputes, "split-large-layer"};
// The GPU claims such a layer, and then ends the process.
constexpr Gap kCrashesOnComputedBias = AlwaysAvoided(when::kComputedBias, "add-bias-after");

}  // namespace

Rows Layers() {
  static const Rows rows = {
      {
          .name = "AVERAGE_POOL_2D",
          .ops = {&ops::kAvgPool},
          .types = {kF32},
          .quantized = {.scales = kAverages, .types = {{kI8, 2}, kU8, {kI16, 3}}},
          .needs_layout = true,
          .fuses_activation = true,
          .releases = {{1, 5}, {1, 14}, {2, 3}},
          .cpu = {.gaps = {{&when::kLongWindow, kMiscomputes}}},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .micro = {.resolver = "AddAveragePool2D",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16},
                    .gaps = {{&when::kLongWindow, kMiscomputes}}},
      },
      {
          .name = "BATCH_MATMUL",
          .ops = {&ops::kBatchMatMul},
          .types = {kF32},
          .quantized = {.scales = kRescales, .types = {{kI8, 2}, {kI16, 3}}},
          .highest_rank = 5,
          .releases = {{2, 3}, {2, 3}, {2, 4}, {2, 5}},
          .substitute = {"unroll-batch-matmul"},
          .xnnpack = {.gaps = {kFailsIfEmpty,
                               {&when::kSquaredTranspose, kMiscomputes,
                                "separate-squared-transpose"}}},
          .gpu = {.gaps =
                      {// The OpenCL delegate is reported to ignore the flags.
                       {&when::kAdjoint, kUnproven, "adjoint-as-transpose"},
                       {&when::kConstantInput, kRejects, "compute-constant"},
                       {&when::kBroadcastBatch, kRejects, "equalize-batches"},
                       {&when::kMatricesBeyondTexture, kMiscomputes, "split-large-product"},
                       kNoRepeats,
                       kSumsIdleLanes}},
          .micro = {.resolver = "AddBatchMatMul",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16},
                    .gaps = {kRejectsHybrid}},
      },
      {
          .name = "CONV_2D",
          .ops = {&ops::kConv},
          .types = {kF32},
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 3}, kU8, {kI16, 4}},
                        .constant_operands = {1, 2},
                        .needs_bias = true,
                        .accumulator = kLayerAccumulator},
          // XNNPACK has no hybrid kernel for groups, nor for the other convolutions.
          .hybrid = {.version = 2, .per_channel_version = 5, .takes_groups = false},
          .fuses_activation = true,
          .releases = {{1, 5}, {1, 14}, {1, 14}, {2, 3}, {2, 4}, {2, 9}},
          .versions = {{&when::kGrouped, 6, "split-grouped-conv"}},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .gpu =
              {.gaps = {{&when::kConstantInput, kRejects, "compute-constant"},
                        kCrashesOnComputedBias,
                        kNoRepeats,
                        {&when::kComputedGroups, kMiscomputes, "one-conv-per-group"},
                        {&when::kDequantizedGroups, kMiscomputes},
                        kLosesOutput,
                        kSumsIdleLanes,
                        kExceedsTexture,
                        // It runs as a dense layer, which ignores the stride. Kernel selection
                        // slices the input instead, since only then are the weights' types known.
                        AlwaysAvoided(kStridedPointwise, ""),
                        {&kQuantizedGroups, kMiscomputes}}},
          .micro = {.resolver = "AddConv2D",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16},
                    .gaps = {kRejectsHybrid, {&when::kInt16Weights, kRejects}}},
      },
      {
          .name = "CONV_3D",
          .ops = {&ops::kConv},
          .chosen_for = IsVolumetric,
          .types = {kF32},
          .fuses_activation = true,
          .releases = {{2, 5}},
          .substitute = {"volume-by-planes"},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .gpu = {.gaps = {kMissing}},
      },
      {
          .name = "DEPTHWISE_CONV_2D",
          .ops = {&ops::kConv},
          .chosen_for = IsDepthwise,
          .types = {kF32},
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 3}, kU8, {kI16, 5}},
                        .constant_operands = {1, 2},
                        .needs_bias = true,
                        .accumulator = kLayerAccumulator},
          .fuses_activation = true,
          .releases = {{1, 5}, {1, 12}, {1, 14}, {2, 2}, {2, 3}, {2, 3}},
          .versions = {{&when::kDilated, 2}},
          .xnnpack = {.most_taps = 25, .gaps = {kFailsIfEmpty}},
          .gpu = {.gaps = {{&when::kConstantInput, kRejects, "compute-constant"},
                           kCrashesOnComputedBias,
                           {&when::kComputedMultiplier, kRejects, "repeat-channels"},
                           {&when::kDequantizedGroups, kRejects},
                           {&kPointwiseMultiplier, kMiscomputes, "repeat-channels"},
                           {&when::kDepthwiseBeyondTexture, kMiscomputes},
                           kLosesOutput}},
          .micro = {.resolver = "AddDepthwiseConv2D",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16},
                    .gaps = {kRejectsHybrid, {&when::kInt16Weights, kRejects}}},
      },
      {
          .name = "FULLY_CONNECTED",
          .ops = {&ops::kFullyConnected},
          .types = {kF32},
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 4}, kU8, {kI16, 7}},
                        .constant_operands = {1, 2},
                        .accumulator = kLayerAccumulator},
          .hybrid = {.version = 9, .per_channel_version = 12},
          .fuses_activation = true,
          .releases = {{1, 5},
                       {1, 10},
                       {1, 14},
                       {1, 14},
                       {2, 0},
                       {2, 1},
                       {2, 3},
                       {2, 3},
                       {2, 3},
                       {2, 11},
                       {2, 15},
                       {2, 17}},
          .versions = {{&when::kKeepsDims, 5, "dense-on-matrix"}},
          .old_faults = {{&when::kPerChannelWeights, {2, 10}},
                         {&kInt16KeepsDims, {2, 10}},
                         {&when::kBlockWeights, kBlockRelease}},
          .cpu = {.gaps = {{&when::kLongUnbiasedProduct, kMiscomputes}}},
          .xnnpack = {.gaps = {kFailsIfEmpty, ClaimsAnyRank("fit-dense")}},
          .gpu = {.types = {kF32},
                  .quantized_types = {kI8},
                  .gaps = {{&when::kConstantInput, kRejects, "compute-constant"},
                           kCrashesOnComputedBias,
                           AlwaysAvoided(when::kComputedWeightsWithBias, "add-bias-after"),
                           AlwaysAvoided(when::kVector, "lift-to-rank-4"),
                           AlwaysAvoided(when::kFlattens, ""),
                           kNoRepeats,
                           kExceedsTexture,
                           kLosesOutput,
                           kSumsIdleLanes}},
          .micro = {.resolver = "AddFullyConnected",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16},
                    .gaps = {kRejectsHybrid, {&when::kInt16Weights, kRejects}}},
      },
      {
          .name = "MAX_POOL_2D",
          .ops = {&ops::kMaxPool},
          .types = {kF32},
          .quantized = {.scales = kMoves, .types = {{kI8, 2}, kU8, {kI16, 3}}},
          .needs_layout = true,
          .fuses_activation = true,
          .releases = {{1, 5}, {1, 14}, {2, 3}},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .micro = {.resolver = "AddMaxPool2D", .types = {kF32}, .quantized_types = {kI8, kI16}},
      },
      {
          .name = "RESIZE_BILINEAR",
          .ops = {&ops::kResizeLinear},
          .types = {kF32},
          .quantized = {.scales = kAverages, .types = {{kI8, 2}, kU8, {kI16, 4}}},
          .needs_layout = true,
          .releases = {{1, 7}, {1, 14}, {2, 2}, {2, 5}},
          .versions = {{&when::kHalfPixel, 3}},
          .old_faults = {{&when::kInt8HalfPixel, {2, 7}}},
          .cpu = {.gaps = {{&when::kDriftingStep, kMiscomputes}}},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .micro = {.resolver = "AddResizeBilinear",
                    .types = {kF32},
                    .quantized_types = {kI8},
                    .gaps = {{&when::kDriftingStep, kMiscomputes}}},
      },
      {
          .name = "RESIZE_NEAREST_NEIGHBOR",
          .ops = {&ops::kResizeNearest},
          .types = {kF32},
          .quantized = {.scales = kMoves, .types = {{kI8, 2}, kU8, {kI16, 4}}},
          .needs_layout = true,
          .releases = {{1, 13, 1}, {1, 14}, {2, 3}, {2, 4}},
          .versions = {{&when::kHalfPixel, 3}, {&when::kAlignCorners, 3}},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .micro = {.resolver = "AddResizeNearestNeighbor",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16}},
      },
      {
          .name = "TRANSPOSE_CONV",
          .ops = {&ops::kConvTranspose},
          .types = {kF32},
          // Its operands are the result's shape, the weights, the input and the bias.
          .typed_by = kSecondOperand,
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 2}, kU8, kI16},
                        .highest_rank = 4,
                        .constant_operands = {1, 2},
                        .accumulator = kLayerAccumulator},
          .fuses_activation = true,
          .releases = {{1, 9}, {2, 2}, {2, 3}, {2, 13}},
          .versions = {{&when::kTransposedWithBias, 3}, {&when::kFusedActivation, 4}},
          .old_faults = {{&kQuantized, {2, 7}}},
          .xnnpack = {.gaps = {kFailsIfEmpty}},
          .gpu = {.gaps = {{&when::kFusedActivation, kRejects},
                           kCrashesOnComputedBias,
                           AlwaysAvoided(when::kShiftedCrop, "crop-separately"),
                           kExceedsTexture,
                           kLosesOutput,
                           kSumsIdleLanes}},
          .micro = {.resolver = "AddTransposeConv",
                    .types = {kF32},
                    .quantized_types = {kI8, kI16},
                    .gaps = {kRejectsHybrid, {&when::kFusedActivation, kUnproven}}},
      },
  };
  return rows;
}

}  // namespace liteconv::rows
