#include "converter/quantize/choice.h"

#include "converter/quantize/budget.h"
#include "converter/quantize/refinement.h"

namespace liteconv {
namespace {

// Where a weight serves few rows, reading it takes most of a layer's time, and 4 bits are fastest.
Candidate InBlocksIfFaster(Workbench& workbench, const Candidate& known, Candidate blocks,
                           const Samples& samples, double max_error) {
  constexpr double kWorthTrying = 0.95;
  const Platform& platform = known.options.platform;
  if (known.options.ports.any() || !platform.Has(Feature::kBlockWeights)) return known;
  Candidate estimate = known;
  estimate.recipe = blocks.recipe = {.precision = Precision::kInt4};
  if (LatencyOf(estimate) > kWorthTrying * LatencyOf(known)) return known;
  blocks.options.looks_up_rows = true;
  blocks = Refined(workbench, blocks, samples, /*needs_statistics=*/true);
  try {
    blocks = WithinBudget(workbench, blocks, max_error, Thrift::kLatency);
  } catch (const Refusal& refusal) {
    if (refusal.diagnostic().code != Code::kOverBudget) throw;
    return known;
  }
  return LatencyOf(blocks) < kWorthTrying * LatencyOf(known) ? blocks : known;
}

}  // namespace

Precision StartingPrecision(QuantizeMode mode, const IntegerOptions& integers, bool is_proxy) {
  if (mode == QuantizeMode::kFloat16) return Precision::kFloat16;
  const bool is_auto = mode == QuantizeMode::kAuto;
  const bool has_blocks = integers.platform.Has(Feature::kBlockWeights);
  if (mode == QuantizeMode::kInt4 || (is_auto && is_proxy && has_blocks)) return Precision::kInt4;
  // The GPU computes in float, so rounded activations would cost accuracy and gain nothing.
  const bool is_for_gpu = integers.platform.target == Target::kGpu && !integers.ports.any();
  if (mode == QuantizeMode::kDynamic || (is_auto && (is_for_gpu || is_proxy))) {
    return Precision::kDynamic;
  }
  return integers.activations == DType::kI16 ? Precision::kInt16x8 : Precision::kInt8;
}

Candidate BestCandidate(Workbench& workbench, const Candidate& plain, const Samples& samples,
                        const QuantizeOptions& options) {
  Candidate refined = Refined(workbench, plain, samples, options.max_error.has_value());
  if (!options.max_error) return refined;
  // A language model reads all its weights for each token, so its size is its latency.
  if (workbench.is_proxy() || options.mode == QuantizeMode::kInt4) {
    return WithinBudget(workbench, refined, *options.max_error, Thrift::kBytes);
  }
  if (options.mode != QuantizeMode::kAuto) {
    return WithinBudget(workbench, refined, *options.max_error, Thrift::kStages);
  }
  const Candidate found = WithinBudget(workbench, refined, *options.max_error, Thrift::kLatency);
  return InBlocksIfFaster(workbench, found, plain, samples, *options.max_error);
}

}  // namespace liteconv
