// The builtins that read or write at indices, and those that find indices by values.
#include "ir/ops/indexing.h"

#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "passes/kernels/rows/rows.h"

namespace liteconv::rows {
namespace {

constexpr Condition kOfBytes{"$0 of plain 8-bit integers", [](const KernelUse& use) {
                               return (use.result().dtype == kI8 || use.result().dtype == kU8) &&
                                      !use.result().is_quantized();
                             }};

constexpr Condition kUpdatesFirstOfThreeAxes{
    "$0 along the first of three axes", [](const KernelUse& use) {
      return use.operand(0).rank() == 3 && use.operand(1).rank() == 3 &&
             use.operand(0).shape[0] != use.operand(1).shape[0];
    }};
// The CPU takes a negative position as 0.
constexpr Condition kAtComputedPosition{
    "$0 at a position that may be negative",
    [](const KernelUse& use) { return use.operand(2).is_computed(); }};

}  // namespace

Rows Indexing() {
  static const Rows rows = {
      {
          .name = "DYNAMIC_UPDATE_SLICE",
          .ops = {&ops::kDynamicUpdateSlice},
          .encoding = kPlain,
          .types = {kI32, kF32, kI64, kBool, kI8},
          .index_types = {kI32},
          .overwrites = 1,
          .releases = {{2, 9}},
          .substitute = {"update-by-select"},
          .gpu = {.gaps = {{&when::kConstantOperand, kRejects, "update-by-select"},
                           AlwaysAvoided(when::kBelowRank3, "lift-to-rank-4"),
                           AlwaysAvoided(kUpdatesFirstOfThreeAxes, "lift-to-rank-4"),
                           {&kAtComputedPosition, kMayFail, "clamp-position"}}},
          .micro = {.resolver = "AddDynamicUpdateSlice", .types = {kF32, kI32, kI8}},
      },
      {
          // Kernel selection takes it for a gather that dequantizes the rows which it picks.
          .name = "EMBEDDING_LOOKUP",
          .hybrid = {.version = 3, .per_channel_version = 4},
          .releases = {{1, 13}, {1, 14}, {1, 14}, {2, 18}},
          .old_faults = {{&when::kBlockWeights, kBlockRelease}},
          // It crashes while it loads such a table, except inside LiteRT-LM.
          .gpu = {.types = {kF32, kI32}, .gaps = {{&when::kBlockWeights, kMiscomputes}}},
          .micro = {.resolver = "AddEmbeddingLookup"},
      },
      {
          .name = "GATHER",
          .ops = {&ops::kGather},
          .types = {kI32, kF32, kI64, {kBool, 3}, {kI8, 2}, kU8, {kI16, 4}, kString},
          .index_types = {kI32, kI64},
          .quantized = {.scales = kMoves, .types = {kI8, kU8, kI16}},
          .releases = {{1, 6}, {1, 14}, {1, 15}, {2, 4}, {2, 5}},
          .versions = {{&when::kBatchDims, 5}},
          .gpu = {.gaps = {{&when::kIndicesNoVector, kRejects, "gather-by-vector"},
                           {&when::kBatchDims, kRejects, "gather-by-vector"},
                           {&when::kHalfTable, kRejects, "widen-table"}}},
          .micro = {.resolver = "AddGather",
                    .types = {kF32, kI8},
                    .quantized_types = {kI8},
                    .gaps = {kRejectsInt64Indices}},
      },
      {
          .name = "GATHER_ND",
          .ops = {&ops::kGatherNd},
          .encoding = kPlain,
          .types = {kI32, kF32, kI64, {kBool, 5}, kI8, kU8, {kI16, 3}},
          .spare_types = {{kString, 2}},
          .index_types = {kI32, kI64},
          .quantized = {.scales = kMoves, .types = {kI8, kU8, kI16}},
          .releases = {{1, 14}, {2, 3}, {2, 5}, {2, 13}, {2, 16}},
          .substitute = {"gather-nd-as-gather"},
          .gpu = {.gaps = {kMissing}},
          .micro = {.resolver = "AddGatherNd",
                    .types = {kF32, kI8},
                    .quantized_types = {kI8},
                    .gaps = {kRejectsInt64Indices}},
      },
      {
          .name = "NON_MAX_SUPPRESSION_V4",
          .ops = {&ops::kNonMaxSuppression},
          .types = {kF32},
          .releases = {{2, 1}},
          .gpu = {.gaps = {kMissing}},
      },
      {
          .name = "SCATTER_ND",
          .ops = {&ops::kScatterNd},
          .types = {kI32, kF32, kI64},
          .index_types = {kI32},
          .typed_by = kSecondOperand,
          .releases = {{2, 1}},
          .substitute = {"segments-by-comparing"},
          .gpu = {.gaps = {kMissing}},
      },
      {
          .name = "TOPK_V2",
          .ops = {&ops::kTopK, &ops::kDynamicTopK},
          .types = {kI32, kF32, kI64, {kI8, 2}, kU8},
          .spare_types = {{kI16, 3}},
          .releases = {{1, 7}, {1, 14}, {2, 13}},
          .substitute = {"top-k-in-rounds"},
          .gpu = {.types = {kF32, kI8, kU8},
                  .quantized_types = {kI8, kU8},
                  .gaps = {{&when::kRaggedLastAxis, kMiscomputes, "pad-top-k"},
                           {&kOfBytes, kMiscomputes}}},
      },
      {
          .name = "UNIQUE",
          .ops = {&ops::kUnique},
          .types = {kI32, kF32, kI64},
          .releases = {{1, 14}},
          .gpu = {.gaps = {kMissing}},
      },
      {
          .name = "WHERE",
          .ops = {&ops::kWhere},
          .types = {kBool},
          .releases = {{1, 14}},
          .gpu = {.gaps = {kMissing}},
      },
  };
  return rows;
}

}  // namespace liteconv::rows
