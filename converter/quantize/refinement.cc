#include "converter/quantize/refinement.h"

#include "converter/quantize/fitting.h"
#include "ir/types/axes.h"
#include "passes/quantize/disparity.h"
#include "passes/quantize/equalize.h"
#include "passes/quantize/normalizations.h"

namespace liteconv {
namespace {

// Ranges need many samples. The factors that equalize channels need few, and leave more to judge
// by.
bool TwoInThree(int64_t position) { return position % 3 != 2; }
bool OneInFour(int64_t position) { return position % 4 == 0; }
bool NoSample(int64_t /*position*/) { return false; }

Candidate Better(const Candidate& known, const Candidate& other) {
  return other.error.worst() < known.error.worst() ? other : known;
}

Candidate WithFittedBlocks(Workbench& workbench, const Candidate& plain) {
  const GraphPlan plan = Plan(*plain.graph, *plain.statistics, plain.options, plain.recipe).main;
  const List<Tensor> weights =
      FitBlocks(*plain.graph, plan, plain.trial->calibration, workbench.rounder());
  if (weights.empty()) return plain;
  Candidate fitted = workbench.Measured(plain);
  if (fitted.error.worst() < plain.error.worst()) return fitted;
  for (const Tensor& each : weights) workbench.rounder().SetFitted(each, std::nullopt);
  return plain;
}

Candidate RefinedWeights(Workbench& workbench, Candidate plain, const Samples& samples,
                         bool needs_statistics) {
  constexpr int64_t kMostCalibrated = 16;
  const bool has_blocks = plain.recipe.precision == Precision::kInt4;
  const bool is_hybrid =
      HasIntegerWeightsOnly(plain.recipe.precision) && plain.options.platform.Has(Feature::kHybrid);
  if (is_hybrid && !plain.options.looks_up_rows && !workbench.is_proxy()) {
    std::unique_ptr<Graph> clone = plain.graph->Clone();
    EqualizeTables(*clone, plain.options);
    plain.graph = std::move(clone);
  }
  workbench.RoundAhead(plain);
  if (samples.empty()) return plain;
  const bool smooths = is_hybrid && !has_blocks && !workbench.is_proxy();
  const bool calibrates = smooths || needs_statistics;
  plain.trial = workbench.NewTrial(*plain.graph, samples,
                                   has_blocks || workbench.is_proxy() ? TwoInThree
                                   : calibrates                       ? OneInFour
                                                                      : NoSample);
  const Samples& spare = plain.trial->calibration;
  // Without smoothing, the statistics only have to tell how large the values are.
  const int64_t count = std::min(spare.size(), smooths ? kMostCalibrated : calibrates ? 1 : 0);
  plain.statistics = workbench.Calibrate(
      *plain.graph, Range(count).Map([&](int64_t i) { return spare[i * spare.size() / count]; }));
  plain = workbench.Measured(plain);
  if (has_blocks) return WithFittedBlocks(workbench, plain);
  if (!smooths || !plain.error.is_held_out) return plain;
  Candidate smoothed = plain;
  smoothed.graph = Equalized(*plain.graph, *plain.statistics, Ranging::kAtRunTime, plain.options);
  return smoothed.graph ? Better(plain, workbench.Measured(smoothed)) : plain;
}

// Some activations have outliers that no one range holds beside the rest. A CPU can find a range
// for each input or token instead. That is taken if the error is above `bearable`, and is halved.
std::optional<Candidate> AsHybrid(Workbench& workbench, Candidate integer, const Samples& samples,
                                  double bearable) {
  const IntegerOptions& options = integer.options;
  const double error = integer.error.worst();
  if (error <= bearable || options.activations != DType::kI8 || options.ports.any() ||
      !options.platform.Has(Feature::kHybrid)) {
    return std::nullopt;
  }
  integer.recipe.precision = Precision::kDynamic;
  const Candidate hybrid = RefinedWeights(workbench, integer, samples, true);
  // Layers that are all too small for hybrid kernels would leave the model in float.
  const bool gains =
      hybrid.error.worst() < error / 2 && !workbench.Quantize(hybrid).hybrid_layers.empty();
  return gains ? std::optional(hybrid) : std::nullopt;
}

// Float ops are slow on a microcontroller, and an NPU has none.
Candidate WithIntegerNormalizations(Workbench& workbench, const Candidate& known) {
  constexpr double kBearableGrowth = 2;
  constexpr double kAlwaysBearable = 0.05;
  const IntegerOptions& options = known.options;
  if (options.platform.target != Target::kMicro && !options.ports.any()) return known;
  Candidate integer = known;
  integer.options.integer_normalizations = true;
  integer = workbench.Measured(integer);
  const double bearable = std::max(kBearableGrowth * known.error.worst(), kAlwaysBearable);
  return integer.error.worst() <= bearable ? integer : known;
}

Candidate RefinedIntegers(Workbench& workbench, Candidate best, const Samples& samples) {
  best.trial = workbench.NewTrial(*best.graph, samples, TwoInThree);
  best.statistics = workbench.Calibrate(*best.graph, best.trial->calibration);
  best = workbench.Measured(best);
  if (!best.error.is_held_out) return best;
  // A transformer or a detector has float ops anyway, and so loses little by having more. Any other
  // model stays on integers unless that ruins it.
  constexpr double kBearableBesideFloat = 0.1;
  constexpr double kRuinous = 0.3;
  const bool has_float_end =
      !NodesWithDisparateParts(best.graph->InOrder(), *best.statistics).empty();
  const bool is_transformer = !NormalizationNodes(best.graph->InOrder()).empty();
  if (is_transformer) {
    if (auto hybrid = AsHybrid(workbench, best, samples, kBearableBesideFloat)) return *hybrid;
  }
  const std::shared_ptr<const Graph> plain = best.graph;

  Candidate equalized = best;
  equalized.graph = Equalized(*best.graph, *best.statistics, Ranging::kCalibrated, best.options);
  if (equalized.graph) {
    equalized.statistics = workbench.Calibrate(*equalized.graph, best.trial->calibration);
    best = Better(best, workbench.Measured(equalized));
  }
  if (best.options.activations == DType::kI8) {
    Candidate clipped = best;
    clipped.recipe.clips = true;
    best = Better(best, workbench.Measured(clipped));
  }
  Candidate uncorrected = best;
  uncorrected.recipe.corrects_biases = false;
  best = Better(best, workbench.Measured(uncorrected));
  if (is_transformer) return WithIntegerNormalizations(workbench, best);
  Candidate unequalized = best;
  unequalized.graph = plain;
  return AsHybrid(workbench, unequalized, samples, has_float_end ? kBearableBesideFloat : kRuinous)
      .value_or(best);
}

}  // namespace

Candidate Refined(Workbench& workbench, Candidate plain, const Samples& samples,
                  bool needs_statistics) {
  return HasIntegerActivations(plain.recipe.precision)
             ? RefinedIntegers(workbench, std::move(plain), samples)
             : RefinedWeights(workbench, std::move(plain), samples, needs_statistics);
}

}  // namespace liteconv
