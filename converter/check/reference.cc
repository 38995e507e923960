#include "converter/check/reference.h"

#include <algorithm>
#include <cmath>

#include "converter/support/parallel.h"
#include "ir/evaluate/evaluator.h"
#include "ir/ops/movement.h"
#include "ir/state.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// What dynamic sizes become.
struct Trial {
  int64_t batch, other;
  // Whether an input takes the shape that it is at once reshaped to. That is how a graph says that
  // one free size follows from others, as a mask's length does from those of a cache and a prompt.
  bool follows_reshapes = false;
};

Dims ShapeToSeed(const Node& input, Trial trial) {
  const List<Use>& uses = input.result().uses();
  const bool is_restated =
      trial.follows_reshapes && uses.size() == 1 && uses[0].user->Is(ops::kReshape) &&
      std::ranges::equal(input.shape(), uses[0].user->shape(),
                         [](Dim own, Dim stated) { return !own.is_static() || own == stated; });
  return is_restated ? uses[0].user->shape() : input.shape();
}

// The second run has no negative value, for the sake of logarithms and roots.
Runs SeededInputs(const Graph& graph, Trial trial) {
  constexpr int64_t kMostElements = int64_t{1} << 26;
  // A fault in the state only shows in later calls.
  constexpr int64_t kRunsWithState = 8;
  const List<Node*> inputs = DataPorts(graph.inputs());
  Dims batches;
  for (const Node* input : inputs) {
    if (!input->shape().empty()) batches.push_back(input->shape()[0]);
  }
  Runs runs(graph.variables().empty() ? 2 : kRunsWithState);
  uint64_t seed = 1;
  for (const Node* input : inputs) {
    const Ints sizes = ShapeToSeed(*input, trial).Map([&](Dim dim) {
      return dim
          .Substitute(
              [&](Dim symbol) { return batches.Contains(symbol) ? trial.batch : trial.other; })
          .size();
    });
    Require(ElementCount(sizes) <= kMostElements, "input ", Quote(input->name()), " is too large");
    const DType dtype = input->type().dtype;
    for (List<Tensor>& run : runs) run.push_back(RandomTensor(dtype, sizes, seed++));
    const List<double> values = runs[1].back().values<double>();
    runs[1].back() = Tensor::Of(dtype, sizes, values.Map([](double x) { return std::abs(x); }));
  }
  return runs;
}

Reference RecordOnSeededInputs(const Graph& graph) {
  Message cause;
  for (const Trial trial :
       {Trial{2, 32}, Trial{2, 32, /*follows_reshapes=*/true}, Trial{1, 224}, Trial{1, 1}}) {
    try {
      return RecordReference(graph, SeededInputs(graph, trial));
    } catch (const Refusal& refusal) {
      if (cause.empty()) cause = refusal.diagnostic().Whole();
      // Other sizes would take as long to run into the same limit.
      if (refusal.diagnostic().code == Code::kOverLimit && !SubgraphsOf(graph).empty()) break;
    }
  }
  Refuse("the source does not run on seeded inputs: ", cause,
         Advice("if its sizes are dynamic, fix them with ", Option::kShapes));
}

}  // namespace

Difference Reference::DifferenceOf(const Runs& actual) const {
  List<std::string> all;
  List<std::string> wrong;
  for (int64_t k = 0; k < output_names.size(); ++k) {
    if (only_output && output_names[k] != *only_output) continue;
    const auto column = [k](const List<Tensor>& run) { return run[k]; };
    const Tolerance tolerance = fixed_fraction ? Tolerance{*fixed_fraction} : tolerances[k];
    const Difference difference =
        Compare(actual.Map(column), outputs.Map(column), tolerance, finite_only);
    all.push_back(Cat("output ", Quote(output_names[k]), ": ", difference.text));
    if (!difference.is_tolerable) wrong.push_back(all.back());
  }
  if (only_output && all.empty()) return {true, "the rules keep its values"};
  return {wrong.empty(), Join(wrong.empty() ? all : wrong, "; ")};
}

List<std::string> NamesOf(const List<Node*>& nodes) {
  return nodes.Map([](const Node* node) { return node->name(); });
}

Runs EvaluateAll(const Graph& graph, const Runs& inputs) {
  if (!graph.variables().empty()) {
    State state(graph);
    return inputs.Map([&](const List<Tensor>& data) {
      const List<Tensor> all = Evaluate(graph, state.InputsWith(data));
      state.Advance(all);
      return all.Pick(DataPositions(graph.outputs()));
    });
  }
  Runs outputs(inputs.size());
  ParallelFor(inputs.size(), [&](int64_t i) { outputs[i] = Evaluate(graph, inputs[i]); });
  return outputs;
}

Reference RecordReference(const Graph& graph, const Runs& inputs) {
  if (inputs.empty()) return RecordOnSeededInputs(graph);
  return {inputs,
          EvaluateAll(graph, inputs),
          NamesOf(DataPorts(graph.inputs())),
          NamesOf(DataPorts(graph.outputs())),
          TolerancesOf(graph).Pick(DataPositions(graph.outputs())),
          std::nullopt,
          true};
}

// Rewriting is cheap and evaluating is not, so this bisects the steps, redoing them for each trial.
Message BlameRewrite(const Graph& graph, const Pipeline& pipeline, PassOptions options,
                     const Reference& reference) {
  constexpr int64_t kNoStep = -1;
  List<Message> steps;
  const auto difference_after = [&](int64_t wanted) {
    Difference difference{true};
    steps.clear();
    const auto step = [&](Message name, const Graph& now) {
      if (steps.size() == wanted)
        difference = reference.DifferenceOf(EvaluateAll(now, reference.inputs));
      steps.push_back(std::move(name));
    };
    options.after_rule = [&](std::string_view rule, const Graph& now) {
      step(Message("the rule ", rule, " changed the values (try ",
                   Setting{Option::kDisabledRules, std::string(rule)}, ')'),
           now);
    };
    options.after_pass = [&](std::string_view pass, const Graph& now) {
      step(Message("the pass ", pass, " changed the values"), now);
    };
    pipeline(*graph.Clone(), options);
    return difference;
  };
  difference_after(kNoStep);
  int64_t good = kNoStep;
  int64_t bad = steps.size() - 1;
  Difference found = difference_after(bad);
  if (found.is_tolerable) return {};
  while (bad - good > 1) {
    const int64_t middle = (good + bad) / 2;
    const Difference difference = difference_after(middle);
    (difference.is_tolerable ? good : bad) = middle;
    if (!difference.is_tolerable) found = difference;
  }
  return Message(steps[bad], ": ", found.text);
}

}  // namespace liteconv
