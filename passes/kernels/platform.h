// Where a model is to run, and what it may use there.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace liteconv {

// Of TensorFlow Lite, whose numbers LiteRT's op versions continue.
struct Release {
  int major = 1;
  int minor = 5;
  int patch = 0;

  friend auto operator<=>(const Release&, const Release&) = default;
};

std::string ToString(const Release& release);
// From 2.9 or 2.9.1.
std::optional<Release> ParseRelease(std::string_view text);

enum class Target { kCpu, kGpu, kMicro };

// The most operands that XNNPACK concatenates, and the most parts that it splits into.
inline constexpr int kMostConcatenated = 5;
inline constexpr int kMostSplitParts = 4;
// XNNPACK claims some ops of a higher rank too, and the model then fails to load.
inline constexpr int kMostDelegatedAxes = 6;

// XNNPACK takes 4-bit weights in blocks whose size is a multiple of this. The release is the first
// that was seen to run them.
inline constexpr int kBlockUnit = 32;
inline constexpr Release kBlockRelease = {2, 21};

// What some platforms lack, and liteconv can do without.
enum class Feature {
  kAdjoints,
  kBatchMatMul,
  kBlockLookups,
  kBlockWeights,
  kBroadcastTo,
  kDenseKeepsDims,
  kGatherNd,
  kGelu,
  kGroupedConv,
  kHardSwish,
  kHighRanks,
  kHybrid,
  kInt8Tile,
  kPlainSelect,
  kRowLookups,
  kShrinkMask,
  kSign,
  kTile,
  kTransposedActivation,
  kUnitClamps,
};

struct Platform {
  Target target = Target::kCpu;
  // The oldest runtime that has to load the model.
  std::optional<Release> runtime;
  // For the GPU: whether the ops that it lacks, and all that follows them, may stay on the CPU.
  bool cpu_tail = false;
  // Whether LiteRT-LM runs the model. It follows from the output being a bundle.
  bool is_litert_lm = false;

  bool Has(Feature feature) const;
};

}  // namespace liteconv
