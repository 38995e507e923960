// Elementwise arithmetic. These kernels read 8- and 16-bit integers as quantized values, so their
// plain types start at 32 bits.
#include <cmath>

#include "ir/ops/elementwise.h"
#include "passes/kernels/rows/rows.h"

namespace liteconv::rows {
namespace {

// Where the last axes that both operands share have no elements, the kernel takes them for one.
constexpr Gap kMiscountsEmptyAxes = {&when::kEmptyBroadcast, kMayFail, "fill-empty-broadcast"};

// Old kernels round the sum to a float.
constexpr Condition kLargeInteger{"INT32 $0 of a constant beyond 2^23", [](const KernelUse& use) {
                                    return use.result().dtype == kI32 &&
                                           use.operands.Any([](const TensorUse& each) {
                                             return std::abs(each.number.value_or(0)) > 0x1p23;
                                           });
                                  }};

constexpr Condition kMayBeZero{"$0 of zero, which gives NaN",
                               [](const KernelUse& use) { return use.result().dtype == kF32; }};
constexpr Gap kNanAtZero = {&kMayBeZero, kMayFail, "divide-by-root"};
// Shading languages promise a sine no more than 11 bits, and those only between -pi and pi.
constexpr Gap kElevenBits = {&when::kAlways, kMayFail};

bool WidensChannelBesideLayer(const KernelUse& use) {
  const auto channels = [](const TensorUse& each) {
    return each.rank() > 0 ? each.shape.back() : 1;
  };
  const TensorUse& constant = use.operand(use.operand(0).is_constant ? 0 : 1);
  const TensorUse& other = use.operand(use.operand(0).is_constant ? 1 : 0);
  const std::string_view reader = use.around.only_reader;
  const bool precedes_layer = reader == "CONV_2D" || reader == "DEPTHWISE_CONV_2D" ||
                              reader == "TRANSPOSE_CONV" || reader == "FULLY_CONNECTED";
  return constant.is_constant && other.is_computed() && !other.is_quantized() &&
         channels(other) == 1 && channels(constant) > 1 &&
         constant.count() == static_cast<double>(channels(constant)) &&
         (use.around.follows_layer || precedes_layer);
}

constexpr Condition kWidensChannel{"$0 of a single channel and a constant of more, beside a layer",
                                   WidensChannelBesideLayer};
// The GPU folds the constant into the layer as if the channels matched.
constexpr Gap kFoldsWiderConstant = {&kWidensChannel, kMiscomputes, "repeat-single-channel"};

}  // namespace

Rows Arithmetic() {
  static const Rows rows = {
      {
          .name = "ABS",
          .ops = {&ops::kAbs},
          .encoding = kPlain,
          .types = {{kI32, 5}, kF32},
          .quantized = {.scales = kRescales, .types = {{kI8, 2}, {kI16, 3}}},
          .releases = {{1, 13}, {2, 4}, {2, 5}, {2, 6}, {2, 12}},
          .micro = {.resolver = "AddAbs", .types = {kF32}, .quantized_types = {kI8, kI16}},
      },
      {
          .name = "ADD",
          .ops = {&ops::kAdd},
          .types = {kI32, kF32, {kI64, 4}},
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 2}, kU8, {kI16, 3}},
                        .highest_rank = 4,
                        .wraps_at_16_bits = true},
          .broadcast_rank = 6,
          .fuses_activation = true,
          .overwrites = 2,
          .releases = {{1, 5}, {1, 14}, {2, 4}, {2, 6}, {2, 13}},
          .old_faults = {{&kLargeInteger, {2, 7}}},
          .cpu = {.gaps = {kMiscountsEmptyAxes}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = {kFoldsWiderConstant, kNoComputedScalar, kMisplacesConstant, kDropsBatch,
                           kMisalignsAxes, kLosesConstant,
                           AlwaysAvoided(when::kShiftedOutputBeforeLayer, "")}},
          .micro = {.resolver = "AddAdd", .types = {kF32, kI32}, .quantized_types = {kI8, kI16}},
      },
      {
          .name = "ATAN2",
          .ops = {&ops::kAtan2},
          .encoding = kPlain,
          .types = {kF32},
          .broadcast_rank = 0,
          .releases = {{2, 10}},
          .substitute = {"spell-out-atan2"},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kOrderedGaps},
      },
      {
          .name = "CEIL",
          .ops = {&ops::kCeil},
          .encoding = kPlain,
          .types = {kF32},
          .releases = {{1, 14}},
          .micro = {.resolver = "AddCeil", .types = {kF32}},
      },
      {
          .name = "COS",
          .ops = {&ops::kCos},
          .encoding = kPlain,
          .types = {kF32},
          .releases = {{1, 14}},
          .substitute = {"sine-by-polynomial"},
          .gpu = {.gaps = {kElevenBits}},
          .micro = {.resolver = "AddCos", .types = {kF32}},
      },
      {
          .name = "DIV",
          .ops = {&ops::kDiv},
          .types = {kI32, kF32},
          .broadcast_rank = 5,
          .fuses_activation = true,
          .overwrites = 2,
          .releases = {{1, 6}, {2, 3}},
          .versions = {{&when::kBroadcastsAboveRank4, 2}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kOrderedGaps},
          .micro = {.resolver = "AddDiv", .types = {kF32, kI32}, .quantized_types = {kI8}},
      },
      {
          .name = "EXP",
          .ops = {&ops::kExp},
          .encoding = kPlain,
          .types = {kF32},
          .spare_types = {{kI8, 2}, {kI16, 2}},
          .releases = {{1, 7}, {2, 12}},
          .micro = {.resolver = "AddExp", .types = {kF32}},
      },
      {
          .name = "FLOOR",
          .ops = {&ops::kFloor},
          .encoding = kPlain,
          .types = {kF32},
          .releases = {{1, 9}},
          .micro = {.resolver = "AddFloor", .types = {kF32}},
      },
      {
          .name = "FLOOR_DIV",
          .ops = {&ops::kFloorDiv},
          .encoding = kPlain,
          .types = {kI32, {kF32, 2}},
          .releases = {{1, 14}, {1, 14}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kOrderedGaps},
          .micro = {.resolver = "AddFloorDiv", .types = {kF32}},
      },
      {
          .name = "FLOOR_MOD",
          .ops = {&ops::kFloorMod},
          .encoding = kPlain,
          .types = {kI32, kF32, kI64},
          .releases = {{1, 13}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kOrderedGaps},
          .micro = {.resolver = "AddFloorMod", .types = {kF32}},
      },
      {
          .name = "LOG",
          .ops = {&ops::kLog},
          .encoding = kPlain,
          .types = {kF32},
          .spare_types = {{kI8, 2}, {kI16, 2}},
          .releases = {{1, 14}, {2, 15}},
          .micro = {.resolver = "AddLog", .types = {kF32}},
      },
      {
          .name = "MAXIMUM",
          .ops = {&ops::kMax},
          .encoding = kPlain,
          .types = {kI32, kF32, kI64},
          .quantized = {.scales = kMoves, .types = {{kI8, 2}, kU8, {kI16, 4}}},
          .broadcast_rank = 5,
          .releases = {{1, 14}, {1, 14}, {2, 3}, {2, 3}},
          .versions = {{&when::kBroadcastsAboveRank4, 3}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kCommutativeGaps},
          .micro = {.resolver = "AddMaximum",
                    .types = {kF32, kI32, kI64},
                    .quantized_types = {kI8, kI16}},
      },
      {
          .name = "MINIMUM",
          .ops = {&ops::kMin},
          .encoding = kPlain,
          .types = {kI32, kF32, kI64},
          .quantized = {.scales = kMoves, .types = {{kI8, 2}, kU8, {kI16, 4}}},
          .broadcast_rank = 5,
          .releases = {{1, 14}, {1, 14}, {2, 3}, {2, 3}},
          .versions = {{&when::kBroadcastsAboveRank4, 3}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kCommutativeGaps},
          .micro = {.resolver = "AddMinimum",
                    .types = {kF32, kI32, kI64},
                    .quantized_types = {kI8, kI16}},
      },
      {
          .name = "MUL",
          .ops = {&ops::kMul},
          .types = {kI32, kF32, {kI64, 5}},
          .spare_types = {{kU32, 7}},
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 2}, kU8, {kI16, 4}},
                        .highest_rank = 4,
                        .wraps_at_16_bits = true},
          .broadcast_rank = 6,
          .fuses_activation = true,
          .overwrites = 2,
          .releases = {{1, 5}, {1, 14}, {1, 15}, {2, 3}, {2, 6}, {2, 11}, {2, 13}},
          .versions = {{&when::kProductScalesUp, 3}},
          .cpu = {.gaps = {kMiscountsEmptyAxes}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = {kFoldsWiderConstant, kNoComputedScalar, kMisplacesConstant, kDropsBatch,
                           kMisalignsAxes, kLosesConstant,
                           AlwaysAvoided(when::kScaledOutputBeforeLayer, "")}},
          .micro = {.resolver = "AddMul", .types = {kF32, kI32}, .quantized_types = {kI8, kI16}},
      },
      {
          .name = "NEG",
          .ops = {&ops::kNeg},
          .encoding = kPlain,
          .types = {kI32, kF32, kI64},
          .releases = {{1, 9}},
          .micro = {.resolver = "AddNeg", .types = {kF32}},
      },
      {
          .name = "POW",
          .ops = {&ops::kPow},
          .encoding = kPlain,
          .types = {kI32, kF32},
          .releases = {{1, 10}},
          .substitute = {"power-by-logarithm"},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.types = {kF32},
                  .gaps = {kNoComputedScalar,
                           kMisplacesConstant,
                           kDropsBatch,
                           kNoRepeats,
                           {&when::kMayRaiseNegative, kMayFail, "power-of-magnitude"}}},
      },
      {
          .name = "ROUND",
          .ops = {&ops::kRound},
          .encoding = kPlain,
          .types = {kF32},
          .releases = {{1, 14}},
          .micro = {.resolver = "AddRound", .types = {kF32}},
      },
      {
          .name = "RSQRT",
          .ops = {&ops::kRsqrt},
          .encoding = kPlain,
          .types = {kF32},
          .spare_types = {{kI16, 3}},
          .quantized = {.scales = kRescales, .types = {{kI8, 2}}, .rescale_limit = 1e12},
          .releases = {{1, 10}, {2, 5}, {2, 15}},
          .xnnpack = {.gaps = {kNanAtZero}},
          .micro = {.resolver = "AddRsqrt", .types = {kF32}, .quantized_types = {kI8}},
      },
      {
          .name = "SIGN",
          .ops = {&ops::kSign},
          .encoding = kPlain,
          .types = {{kI32, 2}, kF32},
          .releases = {{2, 11}, {2, 12}},
          .substitute = {.rule = "spell-out-sign", .version = 2},
      },
      {
          .name = "SIN",
          .ops = {&ops::kSin},
          .encoding = kPlain,
          .types = {kF32},
          .releases = {{1, 9}},
          .substitute = {"sine-by-polynomial"},
          .gpu = {.gaps = {kElevenBits}},
          .micro = {.resolver = "AddSin", .types = {kF32}},
      },
      {
          .name = "SQRT",
          .ops = {&ops::kSqrt},
          .encoding = kPlain,
          .types = {kF32},
          .releases = {{1, 10}},
          .micro = {.resolver = "AddSqrt", .types = {kF32}},
      },
      {
          .name = "SQUARED_DIFFERENCE",
          .ops = {&ops::kSquaredDifference},
          .encoding = kPlain,
          .types = {kF32},
          .quantized = {.scales = kRescales, .types = {{kI8, 2}}, .highest_rank = 4},
          .releases = {{1, 13, 1}, {2, 5}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kCommutativeGaps},
          .micro = {.resolver = "AddSquaredDifference", .types = {kF32}, .quantized_types = {kI8}},
      },
      {
          .name = "SUB",
          .ops = {&ops::kSub},
          .types = {kI32, kF32, {kI64, 4}},
          .quantized = {.scales = kRescales,
                        .types = {{kI8, 2}, kU8, {kI16, 5}},
                        .highest_rank = 4,
                        .wraps_at_16_bits = true},
          .broadcast_rank = 5,
          .fuses_activation = true,
          .overwrites = 2,
          .releases = {{1, 6}, {1, 14}, {2, 3}, {2, 4}, {2, 4}},
          .versions = {{&when::kBroadcastsAboveRank4, 3}},
          .xnnpack = {.gaps = {kTableDropsAxes}},
          .gpu = {.gaps = kOrderedGaps},
          .micro = {.resolver = "AddSub", .types = {kF32, kI32}, .quantized_types = {kI8, kI16}},
      },
  };
  return rows;
}

}  // namespace liteconv::rows
