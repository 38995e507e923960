#include "converter/quantize/workbench.h"

#include <map>
#include <mutex>

#include "converter/support/parallel.h"
#include "converter/support/progress.h"
#include "ir/ops/noise.h"
#include "ir/ops/quantization.h"
#include "ir/state.h"
#include "ir/types/axes.h"
#include "passes/kernels/integer_forms.h"
#include "passes/quantize/apply.h"
#include "passes/quantize/weights_only.h"

namespace liteconv {
namespace {

// Names the sample if the model cannot take it.
template <typename Work>
auto OnSample(const Sample& sample, const Work& work) {
  const auto describe = [&] {
    return Message(Option::kCalibration, " sample ", sample.number, ", read as ",
                   Join(sample.inputs.Map(std::mem_fn(&Tensor::type)), ", "));
  };
  const FreshNoise noise(sample.number);
  return InContext(describe, work);
}

void AddHybridLayers(const Graph& source, const GraphPlan& plan, const Graph& quantized,
                     absl::flat_hash_set<const Node*>& layers) {
  for (const auto& [id, planned] : plan.nodes) {
    const Node& node = quantized.node(id);
    if (HasIntegerWeightsOnly(planned.precision) && !node.is_erased() && HasHybridKernel(node) &&
        IsQuantizedConstant(node.operand(1)) && source.node(id).operand(1).constant() != nullptr) {
      layers.insert(&node);
    }
  }
}

}  // namespace

Samples InSequence(const Graph& graph, const List<List<Tensor>>& data) {
  State state(graph);
  Executor executor;
  return Range(data.size()).Map([&](int64_t i) {
    Sample sample{i, state.InputsWith(data[i])};
    if (graph.variables().empty()) return sample;
    state.Advance(OnSample(sample, [&] { return executor.Run(graph, sample.inputs); }));
    return sample;
  });
}

std::shared_ptr<const Trial> Workbench::NewTrial(const Graph& graph, const Samples& samples,
                                                 bool (*calibrates)(int64_t position)) {
  // With these the error is known well enough, and their answers have to be kept.
  const int64_t most_held_out = is_proxy_ ? 4 : 64;
  constexpr int64_t kFewestParted = 6;
  const auto is_fitted = [&](const Sample& sample) { return calibrates(sample.number); };
  const bool is_held_out = samples.size() >= kFewestParted || !samples.Any(is_fitted);
  Samples calibration = samples;
  Samples held_out = samples;
  if (is_held_out) {
    const Samples spare = samples.Filter(std::not_fn(is_fitted));
    // They are taken evenly, since a file may be sorted by class.
    const int64_t count = std::min(spare.size(), most_held_out);
    held_out = Range(count).Map([&](int64_t i) { return spare[i * spare.size() / count]; });
    calibration = samples.Filter([&](const Sample& sample) {
      return !held_out.Any([&](const Sample& other) { return other.number == sample.number; });
    });
  }
  return std::make_shared<const Trial>(Trial{
      calibration, held_out, {graph, AnswersOf(graph, held_out, nullptr), is_held_out, is_proxy_}});
}

std::shared_ptr<const Statistics> Workbench::Calibrate(const Graph& graph, const Samples& samples) {
  const auto total = std::make_shared<Statistics>();
  std::map<int64_t, Statistics> waiting;
  int64_t merged = 0;
  std::mutex mutex;
  ParallelFor(samples.size(), [&](int64_t i) {
    Statistics seen =
        OnSample(samples[i], [&] { return GatherStatistics(executor_, graph, samples[i].inputs); });
    const std::lock_guard lock(mutex);
    waiting[i] = std::move(seen);
    // Samples are merged in their own order, since floating-point sums depend on it.
    for (; waiting.contains(merged); waiting.erase(merged++)) {
      total->Merge(waiting[merged]);
      if (options_.progress) options_.progress(merged + 1, samples.size());
    }
  });
  return total;
}

void Workbench::RoundAhead(const Candidate& candidate) {
  const GraphPlan plan =
      Plan(*candidate.graph, *candidate.statistics, candidate.options, candidate.recipe).main;
  List<Node*> layers = candidate.graph->InOrder().Filter([&](const Node* node) {
    const Tensor* weights = IsLayer(*node) ? node->operand(1).constant() : nullptr;
    return weights != nullptr && weights->dtype() == DType::kF32 &&
           weights->Compact().count() >= kFewestQuantized &&
           HasIntegerWeightsOnly(plan.PrecisionOf(*node));
  });
  // The largest come first, so that no core is left with one at the end.
  std::ranges::stable_sort(layers, std::greater(),
                           [](const Node* layer) { return layer->operand(1).constant()->count(); });
  Progress progress("rounding the weights", layers.size());
  ParallelFor(layers.size(), [&](int64_t i) {
    const Tensor& weights = *layers[i]->operand(1).constant();
    if (plan.PrecisionOf(*layers[i]) != Precision::kInt4 || !rounder_.FitsBlocks(weights)) {
      InContext([&] { return Quote(layers[i]->name()); }, [&] { rounder_.Int8PartsOf(weights); });
    }
    progress.Advance();
  });
}

Quantized Workbench::Quantize(const Candidate& candidate) {
  const Graph& source = *candidate.graph;
  const int64_t nodes = source.id_limit();
  Quantized result{Plan(source, *candidate.statistics, candidate.options, candidate.recipe)};
  Assert(source.id_limit() == nodes, "planning changed a graph that threads share");
  result.graph = Apply(source, result.plan, rounder_);
  if (!candidate.options.platform.Has(Feature::kHybrid)) return result;
  AddHybridLayers(source, result.plan.main, *result.graph, result.hybrid_layers);
  const List<Graph*> before = SubgraphsOf(source);
  const List<Graph*> after = SubgraphsOf(*result.graph);
  for (int64_t i = 0; i < after.size(); ++i) {
    AddHybridLayers(*before[i], result.plan.subgraphs[i], *after[i], result.hybrid_layers);
  }
  return result;
}

Candidate Workbench::Measured(Candidate candidate) {
  const Quantized quantized = Quantize(candidate);
  const Graph& graph = *quantized.graph;
  candidate.error = candidate.trial->reference.ErrorOf(
      graph.variables().empty()
          ? AnswersOf(graph, candidate.trial->held_out, quantized.is_hybrid())
          : AnswersInSequence(graph, *candidate.trial, quantized.is_hybrid()));
  return candidate;
}

// The graph runs all samples on its own state, since the errors in that add up from call to call.
Answers Workbench::AnswersInSequence(const Graph& graph, const Trial& trial,
                                     const IsHybrid& is_hybrid) {
  std::map<int64_t, Sample> in_order;
  for (const Sample& sample : trial.calibration + trial.held_out) in_order[sample.number] = sample;
  State state(graph);
  Answers answers;
  for (auto& entry : in_order) {
    Sample& sample = entry.second;
    sample.inputs = state.InputsWith(sample.inputs.Pick(DataPositions(graph.inputs())));
    const List<Tensor> outputs =
        OnSample(sample, [&] { return executor_.Run(graph, sample.inputs, nullptr, is_hybrid); });
    state.Advance(outputs);
    if (answers.size() < trial.held_out.size() &&
        trial.held_out[answers.size()].number == sample.number) {
      answers.push_back(outputs);
    }
  }
  return answers;
}

Answers Workbench::AnswersOf(const Graph& graph, const Samples& samples,
                             const IsHybrid& is_hybrid) {
  Answers answers(samples.size());
  Progress progress("measuring the error", samples.size());
  ParallelFor(samples.size(), [&](int64_t i) {
    answers[i] = OnSample(
        samples[i], [&] { return executor_.Run(graph, samples[i].inputs, nullptr, is_hybrid); });
    progress.Advance();
  });
  return answers;
}

}  // namespace liteconv
