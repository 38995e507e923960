#include "passes/quantize/stages.h"

#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/lstm.h"
#include "ir/ops/quantization.h"
#include "passes/kernels/integer_forms.h"

namespace liteconv {
namespace {

bool StartsStage(const Node& node) {
  const bool may_have_weights =
      IsLayer(node) || node.Is(ops::kBatchMatMul) || node.Is(ops::kGather) || node.Is(ops::kLstm);
  const auto is_float_weight = [](Value x) { return x.dtype() == DType::kF32 && IsWeight(x); };
  return node.Is(ops::kInput) || !node.attrs().subgraphs().empty() ||
         (may_have_weights && node.operands().Any(is_float_weight));
}

// How long a multiply-add and an element of a result take, beside a multiply-add in float.
struct Rates {
  double product, element;
};

// On a CPU, these are about XNNPACK's. A microcontroller's vector unit only takes integers, and the
// GPU computes in float whatever the file holds.
Rates RatesOf(const Node& node, Precision precision, const Platform& platform) {
  constexpr Rates kFloat = {1, 16};
  if (platform.target == Target::kGpu) return kFloat;
  const bool is_micro = platform.target == Target::kMicro;
  if (precision == Precision::kInt8) return is_micro ? Rates{0.1, 4} : Rates{0.4, 10};
  if (precision == Precision::kInt16x8) return is_micro ? Rates{0.2, 6} : Rates{10, 100};
  const bool is_hybrid =
      HasIntegerWeightsOnly(precision) && platform.Has(Feature::kHybrid) && HasHybridKernel(node);
  if (!is_hybrid) return kFloat;
  return precision == Precision::kInt4 ? Rates{0.45, 32} : Rates{0.4, 32};
}

double ElementsPerRun(Value value, const Statistics& statistics) {
  if (value.constant() != nullptr) return static_cast<double>(value.constant()->count());
  const ValueStatistics* seen = statistics.Of(value);
  return seen == nullptr ? 0 : static_cast<double>(seen->elements) / seen->runs;
}

double MultiplyAddsOf(const Node& node, const Statistics& statistics) {
  const auto count = [&](Value value) { return ElementsPerRun(value, statistics); };
  if (node.Is(ops::kBatchMatMul)) {
    // The three counts are those of m * k, k * n and m * n for each matrix of the batch.
    const Dim batch = Product(node.shape().Sub(0, node.type().rank() - 2));
    return std::sqrt(count(node.operand(0)) * count(node.operand(1)) * count(node.result()) /
                     std::max(batch.lowest(), 1.0));
  }
  if (!IsLayer(node)) return 0;
  const Dims& weights = node.operand(1).shape();
  return node.Is(ops::kConvTranspose)
             ? count(node.operand(0)) * Product(weights.Sub(0, weights.size() - 1)).lowest()
             : count(node.result()) * Product(weights.Sub(1)).lowest();
}

}  // namespace

List<Stage> StagesOf(const Graph& graph) {
  constexpr int64_t kNoStage = -1;
  List<Stage> stages;
  Ints stage_of(graph.id_limit(), kNoStage);
  for (const Node* node : graph.InOrder()) {
    int64_t& stage = stage_of[node->id()];
    for (const Value operand : node->operands()) {
      stage = std::max(stage, stage_of[operand.node().id()]);
    }
    if (StartsStage(*node)) {
      stage = stages.size();
      stages.emplace_back();
    }
    if (stage != kNoStage && !node->Is(ops::kOutput)) stages[stage].nodes.push_back(node);
  }
  return stages;
}

List<Stage> Merged(const List<Stage>& stages, int64_t count) {
  const int64_t length = (stages.size() + count - 1) / count;
  List<Stage> merged;
  for (int64_t i = 0; i < stages.size(); ++i) {
    if (i % length == 0) merged.emplace_back();
    merged.back().nodes += stages[i].nodes;
  }
  return merged;
}

StageCost CostOf(const Stage& stage, Precision precision, const Statistics& statistics,
                 const Platform& platform) {
  const double width = precision == Precision::kFloat32   ? 4
                       : precision == Precision::kFloat16 ? 2
                                                          : 1;
  constexpr double kWidthInBlocks = 0.5 + 2.0 / kBlockUnit;
  StageCost cost;
  const auto add = [&](const Node& node, const Statistics& seen, double runs) {
    if (node.Is(ops::kOutput) || node.operands().empty()) return;
    const Rates rates = RatesOf(node, precision, platform);
    cost.latency += runs * (rates.product * MultiplyAddsOf(node, seen) +
                            rates.element * ElementsPerRun(node.result(), seen));
    for (const Value operand : node.operands()) {
      if (operand.constant() == nullptr) continue;
      const bool has_blocks = precision == Precision::kInt4 && operand.rank() == 2 &&
                              operand.dim(1).size() % kBlockUnit == 0;
      cost.bytes += (has_blocks ? kWidthInBlocks : width) * ElementsPerRun(operand, seen);
    }
  };
  for (const Node* node : stage.nodes) {
    add(*node, statistics, 1);
    const ValueStatistics* outer = statistics.Of(node->result());
    for (const Subgraph& called : node->attrs().subgraphs()) {
      const auto seen = statistics.subgraphs.find(SubgraphsOf(node->graph()).IndexOf(called.get()));
      if (seen == statistics.subgraphs.end()) continue;
      for (const Node* inner : called->InOrder()) {
        const ValueStatistics* own = seen->second.Of(inner->result());
        if (own == nullptr) continue;
        add(*inner, seen->second, static_cast<double>(own->runs) / (outer ? outer->runs : 1));
      }
    }
  }
  return cost;
}

}  // namespace liteconv
