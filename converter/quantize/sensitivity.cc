#include "converter/quantize/sensitivity.h"

#include <algorithm>
#include <cmath>

#include "converter/quantize/notes.h"
#include "converter/support/parallel.h"
#include "converter/support/progress.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"

namespace liteconv {
namespace {

using Known = absl::flat_hash_map<ValueId, std::optional<Tensor>>;

// A quantized clone, and which of its nodes compute something else than in the float graph.
class Variant {
 public:
  Variant(const Graph& source, Quantized quantized)
      : quantized_(std::move(quantized)), differs_(quantized_.graph->id_limit(), 0) {
    // A size that depends on values reaches nodes without being their operand.
    const bool has_computed_sizes = !source.sizes().empty();
    for (const Node* node : quantized_.graph->InOrder()) {
      if (node->Is(ops::kInput)) continue;
      const bool differs = has_computed_sizes || node->id() >= source.id_limit() ||
                           !node->attrs().subgraphs().empty() ||
                           node->operands().Any([&](Value x) { return Differs(x.node()); });
      differs_[node->id()] = differs ? 1 : 0;
    }
  }

  // Adds an empty entry for each value of the float graph that a run needs.
  void AddNeeds(Known& known) const {
    for (const Node* node : quantized_.graph->InOrder()) {
      if (!Differs(*node) && !node->Is(ops::kOutput)) continue;
      for (const Value operand : node->operands()) {
        if (!Differs(operand.node()) && !IsWeight(operand)) known[IdOf(operand)];
      }
    }
  }

  List<Tensor> Run(Executor& executor, const Sample& sample, const Known& known) const {
    const NodeRunner compute = executor.Runner(nullptr, quantized_.is_hybrid());
    const Tensor unneeded = Tensor::Filled(DType::kF32, {}, 0);
    const auto recall = [&](Value value) {
      const auto found = known.find(IdOf(value));
      return found == known.end() ? unneeded : found->second.value();
    };
    return Evaluate(*quantized_.graph, sample.inputs, nullptr,
                    [&](const Node& node, const List<Tensor>& operands, const SizeOf& size_of) {
                      return Differs(node) || IsWeight(node.result())
                                 ? compute(node, operands, size_of)
                                 : node.results().Map(recall);
                    });
  }

 private:
  bool Differs(const Node& node) const { return differs_[node.id()] != 0; }

  Quantized quantized_;
  List<char> differs_;
};

Candidate WithOnly(const Probe& probe, Candidate candidate) {
  candidate.options.ports = {};
  candidate.recipe.precision = Precision::kFloat32;
  candidate.recipe.exceptions.clear();
  for (const Node* node : probe.stage->nodes) {
    candidate.recipe.exceptions[node->id()] = probe.precision;
  }
  return candidate;
}

// The positions of the largest few errors that are not small beside the very largest, ascending.
Ints WorstOf(const List<double>& errors) {
  constexpr int64_t kMost = 3;
  Ints order = Range(errors.size());
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return errors[i]; });
  order = order.Sub(0, std::min(order.size(), kMost)).Filter([&](int64_t i) {
    return errors[i] > errors[order[0]] / 4;
  });
  std::ranges::sort(order);
  return order;
}

}  // namespace

List<double> ErrorsOf(Workbench& workbench, const Candidate& candidate, const List<Probe>& probes,
                      const Samples& samples) {
  const Graph& source = *candidate.graph;
  List<std::unique_ptr<Variant>> variants(probes.size());
  ParallelFor(probes.size(), [&](int64_t i) {
    variants[i] =
        std::make_unique<Variant>(source, workbench.Quantize(WithOnly(probes[i], candidate)));
  });
  Known known;
  for (const auto& variant : variants) variant->AddNeeds(known);
  const Observer remember = [&](Value value, const Tensor& tensor) {
    const auto found = &value.graph() == &source ? known.find(IdOf(value)) : known.end();
    if (found != known.end()) found->second = tensor;
  };

  List<double> errors(probes.size());
  Progress progress("ranking the layers", samples.size() * probes.size());
  for (const Sample& sample : samples) {
    const List<Tensor> exact = workbench.executor().Run(source, sample.inputs, remember);
    ParallelFor(probes.size(), [&](int64_t i) {
      const List<Tensor> actual = variants[i]->Run(workbench.executor(), sample, known);
      errors[i] += candidate.trial->reference.SquaredErrorOf(actual, exact) / samples.size();
      progress.Advance();
    });
  }
  return errors;
}

// A probe costs half a run of the model. So whole stretches of stages are tried first, and only the
// worst stretches are divided further.
List<std::string> WorstStages(Workbench& workbench, const Candidate& candidate) {
  constexpr int64_t kStretches = 12;
  List<Stage> suspects = StagesOf(*candidate.graph);
  for (int64_t length = 0; length != 1 && !suspects.empty();) {
    length = (suspects.size() + kStretches - 1) / kStretches;
    const List<Stage> stretches = Merged(suspects, kStretches);
    const List<Probe> probes = stretches.Map([&](const Stage& stretch) {
      return Probe{&stretch, candidate.recipe.precision};
    });
    List<Stage> worst;
    for (const int64_t i :
         WorstOf(ErrorsOf(workbench, candidate, probes, candidate.trial->held_out.Sub(0, 1)))) {
      worst += suspects.Sub(i * length, std::min((i + 1) * length, suspects.size()));
    }
    suspects = worst;
  }
  // The steps of an unrolled loop share their names.
  List<std::string> names;
  for (const Stage& stage : suspects) {
    if (!names.Contains(stage.name())) names.push_back(stage.name());
  }
  return names;
}

List<LayerError> ErrorsByLayer(Workbench& workbench, const Candidate& candidate,
                               const GraphPlan& plan) {
  // Each probe holds a clone of the graph.
  constexpr int64_t kMostAtOnce = 64;
  const List<Stage> stages = StagesOf(*candidate.graph);
  List<Probe> probes;
  for (const Stage& stage : stages) {
    const Node& first = *stage.nodes[0];
    const Precision precision =
        first.Is(ops::kInput) ? candidate.recipe.precision : plan.PrecisionOf(first);
    if (precision != Precision::kFloat32) probes.push_back({&stage, precision});
  }
  List<double> squares;
  for (int64_t i = 0; i < probes.size(); i += kMostAtOnce) {
    squares +=
        ErrorsOf(workbench, candidate, probes.Sub(i, std::min(i + kMostAtOnce, probes.size())),
                 candidate.trial->held_out.Sub(0, 1));
  }
  return Range(probes.size()).Map([&](int64_t i) {
    return LayerError{probes[i].stage->name(), NameOf(probes[i].precision), std::sqrt(squares[i])};
  });
}

}  // namespace liteconv
