#include "converter/quantize/gpu_ranges.h"

#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "ir/execute/executor.h"
#include "ir/ops/leaves.h"
#include "ir/ops/pool.h"
#include "passes/kernels/runtimes.h"

namespace liteconv {
namespace {

struct Extremes {
  double lowest = 0;
  double largest_finite = 0;
};

// By node id.
std::map<int64_t, Extremes> Measure(const Graph& graph, const Samples& samples) {
  std::map<int64_t, Extremes> measured;
  const auto observe = [&](Value value, const Tensor& tensor) {
    if (value.dtype() != DType::kF32 || &value.graph() != &graph) return;
    Extremes& seen = measured[value.node().id()];
    // The executor shows only the shape of weights that it has packed.
    const Tensor& elements = value.constant() != nullptr ? *value.constant() : tensor;
    for (const float each : elements.Compact().values<float>()) {
      seen.lowest = std::min<double>(seen.lowest, each);
      if (std::isfinite(each))
        seen.largest_finite = std::max<double>(seen.largest_finite, std::abs(each));
    }
  };
  Executor executor;
  for (const Sample& sample : samples) {
    InContext([] { return Option::kCalibration; },
              [&] { executor.Run(graph, sample.inputs, observe); });
  }
  return measured;
}

}  // namespace

List<Diagnostic> WarningsOfGpuRanges(const Graph& graph, const Samples& samples) {
  if (samples.empty()) return {};
  std::map<int64_t, Extremes> measured = Measure(graph, samples);
  // A constant counts towards the node that reads it, as a mask's factor of -1e38 does.
  const auto reach = [&](const Node& node) {
    double largest = measured[node.id()].largest_finite;
    for (const Value operand : node.operands()) {
      if (operand.constant() != nullptr)
        largest = std::max(largest, measured[operand.node().id()].largest_finite);
    }
    return largest;
  };
  List<Diagnostic> warnings;
  List<const Node*> overflowing;
  for (const Node* node : graph.InOrder()) {
    if (node->Is(ops::kConstant) || node->Is(ops::kOutput)) continue;
    if (reach(*node) > Highest(DType::kF16)) overflowing.push_back(node);
    if (node->Is(ops::kMaxPool) && measured[node->id()].lowest < kGpuPoolFloor) {
      warnings.push_back(Diagnostic::Of(
          {Code::kFloat16Overflow, SourceNode{node->name()}, "max_pool ", Quote(node->name()),
           " gives values below ", kGpuPoolFloor, " on the samples, where the GPU's kernel stops",
           Advice("scale its input down")}));
    }
  }
  if (overflowing.empty()) return warnings;
  const Node& first = *overflowing[0];
  const std::string others =
      overflowing.size() > 1 ? Cat(" (", overflowing.size(), " nodes in all)") : "";
  warnings.push_back(Diagnostic::Of(
      {Code::kFloat16Overflow, SourceNode{first.name()}, first.op().name, ' ', Quote(first.name()),
       absl::StrFormat(" reaches %.3g on the samples, beyond float16's 65504", reach(first)),
       others, Advice("make the GPU compute in float32")}));
  return warnings;
}

}  // namespace liteconv
