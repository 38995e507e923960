#include "converter/noise_notes.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/noise.h"

namespace liteconv {
namespace {

constexpr const char* kForInference = "export it with training=False, or after model.eval()";

// Whether the noise is turned into a mask of zeros and ones, which zeroes another value.
bool IsDropout(const Node& noise) {
  constexpr int kFarthest = 8;
  if (!noise.Is(ops::kRandomUniform) || noise.type().rank() == 0) return false;
  bool is_mask = false;
  Value value = noise.result();
  for (int step = 0; step < kFarthest && !value.uses().empty(); ++step) {
    const auto [user, position] = value.uses()[0];
    if (!user->op().Has(kElementwise) && !user->Is(ops::kReshape)) return false;
    const Values others = user->operands().Removing(position);
    if (others.Any([](Value other) { return other.constant() == nullptr; })) {
      const auto is_zero = [](Value other) { return SplatOf(other) == 0; };
      return is_mask && (user->Is(ops::kMul) || (user->Is(ops::kSelect) && others.Any(is_zero)));
    }
    value = user->result();
    // Scaled by more than 1, the floor of the noise is a random integer.
    if (!is_mask && user->Is(ops::kMul) && SplatOf(others[0]) != 1) return false;
    // Shifted, a mask is a random sign or factor.
    if (is_mask && (user->Is(ops::kAdd) || user->Is(ops::kSub))) return false;
    if (user->Is(ops::kSelect) && !others.Map(SplatOf).Contains(0)) return false;
    is_mask |= value.dtype() == DType::kBool || user->Is(ops::kFloor);
  }
  return false;
}

bool HasRandomNodes(const Graph* graph) {
  for (int64_t id = 0; id < graph->id_limit(); ++id) {
    if (!graph->node(id).is_erased() && graph->node(id).op().Has(kRandom)) return true;
  }
  return false;
}

}  // namespace

List<Diagnostic> NotesOnNoise(const Model& model) {
  List<Node*> nodes;
  for (const auto& graph : model.graphs) {
    if (WithSubgraphs(*graph).Any(HasRandomNodes)) nodes += RandomNodesOf(*graph);
  }
  if (nodes.empty()) return {};
  for (const Node* node : nodes) {
    Require(!IsDropout(*node), Code::kUnsupportedNode, SourceNode{node->name()}, "node ",
            Quote(node->name()), " is a dropout that is switched on", Advice(kForInference));
  }
  return {Diagnostic::Of(
      {Code::kRandomNumbers, SourceNode{nodes[0]->name()}, "the model draws random numbers in ",
       Quote(nodes[0]->name()), nodes.size() > 1 ? Cat(" (", nodes.size(), " nodes in all)") : "",
       ", so its answers differ from call to call, even where it repeats or resets a seed",
       Advice("if that is dropout or augmentation, ", kForInference)})};
}

}  // namespace liteconv
