#include "passes/quantize/preparation.h"

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"
#include "passes/pipeline.h"
#include "passes/quantize/exact.h"

namespace liteconv {
namespace {

// x / c -> x * (1 / c), where it would be a float op between integer ones
Value AsProduct(const Node& div, const IntegerOptions& options) {
  const auto has_kernel = [&](const Node& node) {
    return IntegerKernelOf(node, options.activations, options.platform) != IntegerKernel::kNone;
  };
  const std::optional<Scaling> scaling = AsScaling(div);
  const bool interrupts = scaling && has_kernel(scaling->x.node()) &&
                          div.result().uses().All([&](Use use) { return has_kernel(*use.user); });
  return interrupts ? scaling->x * scaling->factor : Value();
}

// Spells out hard-swish and a clamp at 1, which have no 16-bit kernels.
Value WithInt16Kernels(const Node& node, const Platform& platform) {
  const bool is_unit_clamp = node.Is(ops::kClamp) && node[kUpper] == 1;
  if (!is_unit_clamp && !node.Is(ops::kHardSwish)) return {};
  if (IntegerKernelOf(node, DType::kI16, platform) != IntegerKernel::kNone) return {};
  const Value x = node.operand(0);
  return is_unit_clamp ? Min(Max(x, Scalar(x, node[kLower])), Scalar(x, 1))
                       : x * Clamp(x + 3, 0, 6) * (1.0 / 6);
}

// Releases that misread a dense layer's scales per channel read those of a convolution rightly.
Value AsConvolution(const Node& dense, const IntegerOptions& options) {
  const Value x = dense.operand(0);
  const Value weights = dense.operand(1);
  const auto has_kernel = [&](const Node& node) {
    return IntegerKernelOf(node, options.activations, options.platform) != IntegerKernel::kNone;
  };
  if (weights.constant() == nullptr || has_kernel(dense)) return {};
  const Value conv = Conv(ReshapeInferring(x, {1, 1, -1, weights.dim(1)}),
                          Unsqueeze(weights, {1, 2}), dense.operand(2), Window(2));
  if (!has_kernel(conv.node())) return {};
  // A clamp that follows has to fuse into the convolution.
  const Node* clamp = OnlyUser(dense.result());
  if (clamp != nullptr && clamp->Is(ops::kClamp)) {
    x.graph().ReplaceUses(clamp->result(), Reshape(Rebuild(*clamp, {conv}), dense.shape()));
  }
  return Reshape(conv, dense.shape());
}

Value WithIntegerKernels(const Node& node, const IntegerOptions& options) {
  if (node.Is(ops::kDiv)) return AsProduct(node, options);
  if (node.Is(ops::kFullyConnected)) return AsConvolution(node, options);
  return options.activations == DType::kI16 ? WithInt16Kernels(node, options.platform) : Value();
}

}  // namespace

void PrepareForIntegers(Graph& graph, const IntegerOptions& options, const PassOptions& passes) {
  const List<Node*> order = graph.InOrder();
  const absl::flat_hash_set<const Node*> coordinates = CoordinateNodes(order);
  bool changed = false;
  for (const Node* node : order) {
    if (options.KeepsFloat(*node) || coordinates.contains(node)) continue;
    graph.set_origin(node->name());
    const Value form = WithIntegerKernels(*node, options);
    if (!form) continue;
    graph.ReplaceUses(node->result(), form);
    changed = true;
  }
  // The kernels of the new ops may have lower limits on rank than those of the old ones.
  if (changed) RunPasses(graph, {"legalize"}, passes);
  graph.EraseUnused();
}

}  // namespace liteconv
