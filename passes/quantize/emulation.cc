#include "passes/quantize/emulation.h"

#include <cmath>

#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "passes/pipeline.h"

namespace liteconv {
namespace {

bool RoundsActivation(const Node* node) {
  return IsQuantization(*node) && !IsQuantizedConstant(node->result());
}

std::string WhyEmulated(const Node& node) {
  if (!SplatOf(node.operand(1)))
    return "an activation's range has to be one constant, so it is emulated";
  const Levels levels = node.Is(ops::kDequantize) ? Levels{INT8_MIN, INT8_MAX} : LevelsOf(node);
  const auto bits = std::lround(std::log2(levels.highest - levels.lowest + 1));
  if (bits != 8) return Cat("no integer kernel takes ", bits, " bits, so it is emulated");
  return "no integer kernel is next to it, so it is emulated";
}

// Spells out the quantization that no integer kernel takes part in. False if there is none.
bool Emulate(Graph& graph, const IntegerAnalysis& analysis, List<FloatOp>& float_ops) {
  bool changed = false;
  for (Node* node : graph.InOrder()) {
    if (!RoundsActivation(node) || analysis.IsBoundary(*node)) continue;
    float_ops.push_back({std::string(node->op().name), node->name(), Message(WhyEmulated(*node))});
    graph.set_origin(node->name());
    graph.ReplaceUses(node->result(), SpellOutQuantization(*node));
    changed = true;
  }
  return changed;
}

}  // namespace

List<FloatOp> EmulateUnusableQuantization(Graph& graph, const IntegerOptions& options,
                                          const PassOptions& passes) {
  List<FloatOp> float_ops;
  const List<Node*> order = graph.InOrder();
  if (!order.Any(RoundsActivation)) return float_ops;
  const IntegerAnalysis analysis(graph, options);
  for (const Node* node : order) {
    Message reason = analysis.WhyFloat(*node);
    const auto planned = options.why_float.find(node->name());
    if (!reason.empty() && planned != options.why_float.end() && !options.KeepsFloat(*node)) {
      reason = planned->second.empty() ? Message() : Message(planned->second);
    }
    if (reason.empty() || IsQuantization(*node)) continue;
    float_ops.push_back({std::string(node->op().name), node->name(), reason});
  }
  // Emulating one node can take the range from its neighbour, which is then emulated in turn.
  for (bool changed = Emulate(graph, analysis, float_ops); changed;
       changed = Emulate(graph, IntegerAnalysis(graph, options), float_ops)) {
    RunPasses(graph, {"legalize"}, passes);
  }
  return float_ops;
}

}  // namespace liteconv
