#include "converter/quantize/proxy.h"

#include <unordered_map>

#include "ir/ops/contraction.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "passes/quantize/weights_only.h"

namespace liteconv {

void TakeOverWeights(Model& model, const Graph& proxy, const Graph& quantized) {
  // What each constant of the proxy became, by the hash of its view.
  std::unordered_multimap<size_t, std::pair<const Tensor*, Value>> outcomes;
  for (const Node* node : proxy.InOrder()) {
    for (int64_t i = 0; i < node->operands().size(); ++i) {
      const Tensor* exact = node->operand(i).constant();
      if (exact == nullptr || quantized.node(node->id()).is_erased()) continue;
      outcomes.emplace(exact->ViewHash(), std::pair(exact, quantized.node(node->id()).operand(i)));
    }
  }
  const auto outcome_of = [&](const Tensor& constant) {
    for (auto [entry, end] = outcomes.equal_range(constant.ViewHash()); entry != end; ++entry) {
      if (entry->second.first->IsSameView(constant)) return entry->second.second;
    }
    return Value();
  };
  for (const auto& graph : model.graphs) {
    for (const Node* node : graph->InOrder()) {
      if (!node->Is(ops::kConstant)) continue;
      const Value outcome = outcome_of((*node)[kValue]);
      const auto is_as_weights = [](Use use) {
        return use.user->Is(ops::kFullyConnected) && use.operand == 1;
      };
      Assert(outcome || (*node)[kValue].count() < kFewestQuantized ||
                 !node->result().uses().Any(is_as_weights),
             "a pass has changed the weights of ", Quote(node->name()), " in one signature");
      if (!outcome || !IsQuantizedConstant(outcome)) continue;
      graph->set_origin(node->name());
      const Values parts = outcome.node().operands().Map(
          [&](Value part) { return Constant(*graph, *part.constant()); });
      graph->ReplaceUses(node->result(), Dequantize(parts[0], parts[1], parts[2]));
    }
    graph->EraseUnused();
  }
}

}  // namespace liteconv
