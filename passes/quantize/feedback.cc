#include "passes/quantize/feedback.h"

#include <ranges>

#include "ir/state.h"

namespace liteconv {
namespace {

List<Feedback> FeedbackOfVariables(const Graph& graph, const Statistics& statistics) {
  List<Feedback> found;
  for (const Node* input : graph.inputs()) {
    for (const Node* output : graph.outputs()) {
      if (IsState(*input) && output->name() == input->name() &&
          statistics.HasUsableRange(input->result()) &&
          statistics.HasUsableRange(output->operand(0))) {
        found.push_back({input->result(), output->operand(0)});
      }
    }
  }
  return found;
}

}  // namespace

List<Feedback> FindFeedback(const Graph& graph, const Statistics& statistics) {
  if (!graph.variables().empty()) return FeedbackOfVariables(graph, statistics);
  constexpr double kWidestRatio = 8;
  const auto are_alike = [&](Value input, Value output) {
    if (input.type() != output.type() || !statistics.HasUsableRange(input) ||
        !statistics.HasUsableRange(output)) {
      return false;
    }
    const double in = statistics.Of(input)->width();
    const double out = statistics.Of(output)->width();
    // Samples often have the state that a stream starts with, which is all zeros.
    return in == 0 || (in <= kWidestRatio * out && out <= kWidestRatio * in);
  };
  List<Feedback> found;
  Values outputs = graph.outputs().Map([](const Node* output) { return output->operand(0); });
  const int64_t most = std::min(graph.inputs().size(), outputs.size()) - 1;
  // State usually comes after the data, so the search starts from the end.
  for (const Node* input : std::views::reverse(graph.inputs())) {
    for (int64_t k = outputs.size() - 1; k >= 0 && found.size() < most; --k) {
      if (!are_alike(input->result(), outputs[k])) continue;
      found.push_back({input->result(), outputs[k]});
      outputs = outputs.Removing(k);
      break;
    }
  }
  return found;
}

}  // namespace liteconv
