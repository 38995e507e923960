#include "converter/quantize/budget.h"

#include <algorithm>
#include <cmath>

#include "converter/quantize/notes.h"
#include "converter/quantize/sensitivity.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// The precisions that a stage may have, from the coarsest to float32.
List<Precision> LadderFrom(Precision start, const Platform& platform) {
  using enum Precision;
  List<Precision> ladder = {start};
  if ((start == kInt8 || start == kInt4) && platform.Has(Feature::kHybrid))
    ladder.push_back(kDynamic);
  if (start != kFloat16 && platform.target != Target::kMicro) ladder.push_back(kFloat16);
  return ladder + List<Precision>{kFloat32};
}

// A stage at one precision.
struct Rung {
  Precision precision;
  // Its share of the squared error, and what it costs.
  double error, cost;
};

// Raising one stage to a higher rung.
struct Step {
  int64_t stage;
  Precision precision;
  // The squared error that it removes, and that for each unit of cost.
  double gain, yield;
};

// The steps along the lower convex hull of a stage's rungs, which yield less and less.
List<Step> StepsUp(int64_t stage, const List<Rung>& rungs) {
  List<Step> steps;
  for (int64_t at = 0; rungs[at].error > 0;) {
    const Rung& from = rungs[at];
    Step best{.yield = -1};
    for (const int64_t i : Range(at + 1, rungs.size())) {
      const double gain = from.error - rungs[i].error;
      const double yield = gain / std::max(rungs[i].cost - from.cost, 1e-9);
      if (gain <= 0 || yield <= best.yield) continue;
      best = {stage, rungs[i].precision, gain, yield};
      at = i;
    }
    if (!steps.empty()) best.yield = std::min(best.yield, steps.back().yield);
    steps.push_back(best);
  }
  return steps;
}

// A few numbers tell little of an error, so a small output is run on more samples.
Samples SamplesForRanking(const Candidate& candidate) {
  constexpr double kEnoughElements = 32;
  constexpr double kEnoughOfOneRun = 1 << 20;
  constexpr int64_t kFewest = 3;
  constexpr int64_t kMost = 8;
  double elements = 0;
  for (const Node* output : candidate.graph->outputs()) {
    elements += std::max(Product(output->operand(0).shape()).lowest(), 1.0);
  }
  const Samples& all = candidate.trial->calibration;
  const int64_t wanted = elements < kEnoughElements   ? kMost
                         : elements < kEnoughOfOneRun ? kFewest
                                                      : 1;
  const int64_t count = std::min(all.size(), wanted);
  return Range(count).Map([&](int64_t i) { return all[i * all.size() / count]; });
}

// A byte of weights has to be stored and read, which also settles ties.
double LatencyWithBytes(const StageCost& cost) {
  constexpr double kLatencyOfByte = 0.25;
  return cost.latency + kLatencyOfByte * cost.bytes;
}

class Search {
 public:
  Search(Workbench& workbench, const Candidate& start, Thrift thrift)
      : workbench_(workbench),
        start_(start),
        thrift_(thrift),
        stages_(Merged(StagesOf(*start.graph), kMostStages)) {
    RankSteps();
  }

  // The errors of stages add up only roughly, so the number of steps is found by measuring. Each
  // measurement tells how far off the sum is, and so where to try next.
  Candidate Run(double max_error) {
    constexpr double kCloseEnough = 0.93;
    constexpr int kMostTrials = 7;
    int64_t failing = 0;
    int64_t passing = steps_.size();
    std::optional<Candidate> found;
    double least = start_.error.worst();
    double bias = std::pow(least, 2) / Remaining(0);
    for (int trial = 0; passing - failing > 1 && !(found && trial >= kMostTrials); ++trial) {
      int64_t count = failing + 1;
      while (count < passing && bias * Remaining(count) > max_error * max_error) ++count;
      if (!std::isfinite(bias) || trial >= kMostTrials) count = (failing + passing) / 2;
      count = std::min(count, passing - 1);
      const Candidate tried = workbench_.Measured(After(count));
      const double error = tried.error.worst();
      least = std::min(least, error);
      bias = error * error / Remaining(count);
      (error <= max_error ? passing : failing) = count;
      if (error <= max_error) found = tried;
      if (error <= max_error && error >= kCloseEnough * max_error) break;
    }
    Require(found.has_value(), Code::kOverBudget, "no quantization is within ",
            Setting{Option::kMaxError, Percent(max_error)}, "; the best reached is ",
            Percent(least),
            Advice("allow more, or leave out ",
                   start_.options.ports.others ? Option::kIoType : Option::kQuantize));
    return *found;
  }

 private:
  // Each takes half a run of the model for each sample and rung.
  static constexpr int64_t kMostStages = 128;

  double CostAt(const Stage& stage, Precision precision, int64_t height) const {
    // Raising a stage at all costs most, but it should go no higher than it has to.
    if (thrift_ == Thrift::kStages) return height == 0 ? 0 : 3 + static_cast<double>(height);
    const StageCost cost = CostOf(stage, precision, *start_.statistics, start_.options.platform);
    return thrift_ == Thrift::kBytes ? cost.bytes : LatencyWithBytes(cost);
  }

  void RankSteps() {
    using enum Precision;
    // Half precision rounds the weights alone, and has three bits more for the largest.
    constexpr double kShareOfFloat16 = 1.0 / 1000;
    const List<Precision> ladder = LadderFrom(start_.recipe.precision, start_.options.platform);
    const List<Precision> probed = ladder.Filter(
        [&](Precision precision) { return precision == ladder[0] || precision == kDynamic; });
    List<Probe> probes;
    for (const Stage& stage : stages_) {
      for (const Precision precision : probed) probes.push_back({&stage, precision});
    }
    const List<double> errors = ErrorsOf(workbench_, start_, probes, SamplesForRanking(start_));
    for (int64_t i = 0; i < stages_.size(); ++i) {
      List<double> own = errors.Sub(i * probed.size(), (i + 1) * probed.size());
      if (own.size() < ladder.size() - 1) own.push_back(own.back() * kShareOfFloat16);
      own.push_back(0);
      const auto rung_at = [&](int64_t height) {
        return Rung{ladder[height], own[height], CostAt(stages_[i], ladder[height], height)};
      };
      steps_ += StepsUp(i, Range(ladder.size()).Map(rung_at));
    }
    std::ranges::stable_sort(steps_, std::greater(), &Step::yield);
  }

  // The estimate of the squared error that is left after the first steps.
  double Remaining(int64_t count) const {
    double sum = 0;
    for (const Step& step : steps_.Sub(count)) sum += step.gain;
    return sum;
  }

  Candidate After(int64_t count) const {
    Candidate raised = start_;
    for (const Step& step : steps_.Sub(0, count)) {
      for (const Node* node : stages_[step.stage].nodes) {
        raised.recipe.exceptions[node->id()] = step.precision;
      }
    }
    return raised;
  }

  Workbench& workbench_;
  const Candidate& start_;
  Thrift thrift_;
  List<Stage> stages_;
  // Those that yield most first.
  List<Step> steps_;
};

}  // namespace

double LatencyOf(const Candidate& candidate) {
  double sum = 0;
  for (const Stage& stage : StagesOf(*candidate.graph)) {
    sum += LatencyWithBytes(CostOf(stage, candidate.recipe.PrecisionOf(*stage.nodes[0]),
                                   *candidate.statistics, candidate.options.platform));
  }
  return sum;
}

Candidate WithinBudget(Workbench& workbench, const Candidate& start, double max_error,
                       Thrift thrift) {
  Require(start.error.is_held_out, Code::kBadSamples, Option::kMaxError,
          " is judged on samples that calibration does not see, and ", start.error.samples,
          " are too few to spare any", Advice("give 32 or more"));
  if (start.error.worst() <= max_error) return start;
  return Search(workbench, start, thrift).Run(max_error);
}

}  // namespace liteconv
