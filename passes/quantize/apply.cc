#include "passes/quantize/apply.h"

#include <tuple>

#include "ir/ops/convolution.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/lstm.h"
#include "ir/ops/quantization.h"
#include "passes/kernels/integer_forms.h"
#include "passes/quantize/recurrent.h"
#include "passes/quantize/weights.h"
#include "passes/quantize/weights_only.h"

namespace liteconv {
namespace {

// The layer's bias, plus what rounding its weights takes from each output for an average input.
// No value if the layer has no bias, or no such correction.
Value CorrectedBias(const Node& layer, Value rounded_weights, const List<double>& input_means) {
  if (layer.Is(ops::kConvTranspose) || input_means.empty() || SplatOf(layer.operand(2)) == 0) {
    return {};
  }
  const Values& parts = rounded_weights.node().operands();
  const Tensor& weights = *layer.operand(1).constant();
  const List<float> exact = weights.values<float>();
  const Bytes levels = parts[0].constant()->bytes();
  List<double> bias = layer.operand(2).constant()->values<double>();
  const List<float> scales =
      parts[1].constant()->Broadcast(Ints(weights.rank(), 1).With(0, bias.size())).values<float>();
  const int64_t depth = weights.sizes().back();
  const int64_t filter = exact.size() / bias.size();
  const int64_t per_group = bias.size() / (input_means.size() / depth);
  for (int64_t start = 0; start < exact.size(); start += depth) {
    const int64_t channel = start / filter;
    const float* weight = exact.data() + start;
    const auto* level = reinterpret_cast<const int8_t*>(levels.data()) + start;
    const double* mean = input_means.data() + channel / per_group * depth;
    const float scale = scales[channel];
    double lost = 0;
    for (int64_t i = 0; i < depth; ++i) lost += (weight[i] - level[i] * scale) * mean[i];
    bias[channel] += lost;
  }
  return Constant(layer.graph(), Tensor::Of(DType::kF32, {bias.size()}, bias));
}

// Changes one graph in place.
class Applier {
 public:
  Applier(Graph& graph, const GraphPlan& plan, WeightRounder& rounder)
      : graph_(graph), plan_(plan), rounder_(rounder) {}

  void Run() {
    if (plan_.nodes.empty()) return;
    const List<Node*> order = graph_.InOrder();
    for (Node* node : order) {
      const Precision precision = plan_.PrecisionOf(*node);
      if (precision == Precision::kFloat32) continue;
      graph_.set_origin(node->name());
      InContext([&] { return Quote(node->name()); },
                [&] {
                  HasIntegerActivations(precision) ? RoundWeightsForIntegers(*node)
                                                   : RoundWeightsOnly(*node, precision);
                });
    }
    // Activations come last, because a fake_quant hides the value under which the plan has a grid.
    if (!plan_.grids.empty()) RoundActivations(order);
    graph_.EraseUnused();
  }

 private:
  bool IsInteger(const Node& node) const { return HasIntegerActivations(plan_.PrecisionOf(node)); }

  const Grid& GridOf(Value value) const {
    const auto found = plan_.grids.find(IdOf(value));
    Assert(found != plan_.grids.end(), "the plan has no grid for ", Describe(value.node()));
    return found->second;
  }

  void RoundWeightsOnly(Node& node, Precision precision) {
    for (int64_t i = 0; i < node.operands().size(); ++i) {
      Value& rounded = shared_[{node.operand(i), &node.op(), precision}];
      // Whether a bias is rounded depends on its own layer's weights, so it is decided each time.
      // So is the rounding of a table, which depends on the gather's axis.
      if (!rounded || (IsLayer(node) && i == 2) || node.Is(ops::kGather)) {
        rounded = precision == Precision::kFloat16
                      ? AsFloat16(rounder_, node, i)
                      : AsIntegers(rounder_, node, i, plan_.nodes.at(node.id()));
      }
      if (rounded) graph_.SetOperand(node, i, rounded);
    }
  }

  Value RoundedTable(const Node& gather) {
    const Grid& grid = GridOf(gather.result());
    const Value table = gather.operand(0);
    // A quantized weight has 8 bits. A table of 16 is rounded when its kernel is chosen.
    return grid.dtype == DType::kI8 ? rounder_.ToGrid(table, grid) : grid.FakeQuant(table);
  }

  void RoundWeightsForIntegers(Node& node) {
    if (node.Is(ops::kGather) && node.operand(0).constant() != nullptr) {
      graph_.SetOperand(node, 0, RoundedTable(node));
    }
    if (node.Is(ops::kLstm)) RoundGates(node);
    if (!IsLayer(node)) return;
    Assert(node.operand(1).constant() != nullptr && node.operand(2).constant() != nullptr,
           "the plan quantizes ", Describe(node), ", whose weights or bias are not constant");
    const Value weights =
        rounder_.ToInt8(node.operand(1), LeastWeightScales(node, GridOf(node.operand(0))));
    const Value bias = CorrectedBias(node, weights, plan_.nodes.at(node.id()).input_means);
    if (bias) graph_.SetOperand(node, 2, bias);
    graph_.SetOperand(node, 1, weights);
  }

  void RoundActivations(const List<Node*>& order) {
    for (const Node* node : order) {
      graph_.set_origin(node->name());
      for (const Value result : node->results()) RoundActivation(result);
    }
  }

  // All users see an integer node's result rounded; that of a float node, only the integer users.
  void RoundActivation(Value value) {
    if (!plan_.grids.contains(IdOf(value))) return;
    const List<Use> uses = value.uses().Filter([&](Use use) {
      return IsInteger(value.node()) ||
             (IsInteger(*use.user) && ActivationOperands(*use.user).Contains(use.operand));
    });
    if (uses.empty()) return;
    const Value rounded = GridOf(value).FakeQuant(value);
    for (const Use use : uses) graph_.SetOperand(*use.user, use.operand, rounded);
  }

  Graph& graph_;
  const GraphPlan& plan_;
  WeightRounder& rounder_;
  // So that a constant is rounded once, if nodes of one op and precision share it.
  absl::flat_hash_map<std::tuple<Value, const Op*, Precision>, Value> shared_;
};

}  // namespace

std::unique_ptr<Graph> Apply(const Graph& graph, const PrecisionPlan& plan,
                             WeightRounder& rounder) {
  std::unique_ptr<Graph> quantized = graph.Clone();
  const List<Graph*> subgraphs = SubgraphsOf(*quantized);
  Applier(*quantized, plan.main, rounder).Run();
  for (int64_t i = 0; i < plan.subgraphs.size(); ++i) {
    Applier(*subgraphs[i], plan.subgraphs[i], rounder).Run();
  }
  return quantized;
}

}  // namespace liteconv
