#include "passes/kernels/platform.h"

#include <array>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ir/base/formatting.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"
#include "passes/kernels/versions.h"

namespace liteconv {

std::string ToString(const Release& release) {
  return Cat(release.major, '.', release.minor, '.', release.patch);
}

std::optional<Release> ParseRelease(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), '.');
  std::array<int, 3> numbers{};
  if (parts.size() < 2 || parts.size() > numbers.size()) return std::nullopt;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!absl::SimpleAtoi(parts[i], &numbers.at(i)) || numbers.at(i) < 0) return std::nullopt;
  }
  return Release{numbers[0], numbers[1], numbers[2]};
}

bool Platform::Has(Feature feature) const {
  const auto offers = [&](std::string_view builtin, const auto&... form) {
    return Offers(*this, KernelNamed(builtin), form...);
  };
  const auto offers_type = [&](std::string_view builtin, DType dtype) {
    return offers(builtin, VersionFor(KernelNamed(builtin), dtype));
  };
  // For a form whose alternative is no older than itself, so that only the target decides.
  const auto target_has = [&](std::string_view builtin, const Condition& condition) {
    return !Lacks(RuntimeOf(target), KernelNamed(builtin), condition) &&
           runtime.value_or(Release()) >= Release();
  };
  switch (feature) {
    case Feature::kAdjoints:
      return offers("BATCH_MATMUL", when::kAdjoint);
    case Feature::kBatchMatMul:
      return offers("BATCH_MATMUL");
    case Feature::kBlockLookups:
      return Has(Feature::kBlockWeights) && (target != Target::kGpu || is_litert_lm);
    case Feature::kBlockWeights:
      return Has(Feature::kHybrid) && runtime.value_or(kBlockRelease) >= kBlockRelease;
    case Feature::kBroadcastTo:
      return offers("BROADCAST_TO");
    case Feature::kDenseKeepsDims:
      return offers("FULLY_CONNECTED", when::kKeepsDims);
    case Feature::kGatherNd:
      return offers("GATHER_ND");
    case Feature::kGelu:
      return offers("GELU");
    case Feature::kGroupedConv:
      return offers("CONV_2D", when::kGrouped);
    case Feature::kHardSwish:
      return offers("HARD_SWISH");
    case Feature::kHighRanks:
      return RankCap(*this) > kCommonBroadcastRank;
    case Feature::kHybrid:
      return offers("FULLY_CONNECTED", when::kHybridLayer) &&
             offers("FULLY_CONNECTED", KernelNamed("FULLY_CONNECTED").hybrid.per_channel_version);
    case Feature::kInt8Tile:
      return offers_type("TILE", DType::kI8);
    case Feature::kPlainSelect:
      return target_has("SELECT", when::kAlways);
    case Feature::kRowLookups:
      return Has(Feature::kHybrid) &&
             offers("EMBEDDING_LOOKUP", KernelNamed("EMBEDDING_LOOKUP").hybrid.per_channel_version);
    case Feature::kShrinkMask:
      return target_has("STRIDED_SLICE", when::kShrinksAxes);
    case Feature::kSign:
      return offers_type("SIGN", DType::kI32);
    case Feature::kTile:
      return offers("TILE");
    case Feature::kTransposedActivation:
      return offers("TRANSPOSE_CONV", when::kFusedActivation);
    case Feature::kUnitClamps:
      return offers("RELU_0_TO_1");
  }
  return false;
}

}  // namespace liteconv
