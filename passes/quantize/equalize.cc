#include "passes/quantize/equalize.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"
#include "passes/quantize/channel_factors.h"
#include "passes/quantize/exact.h"
#include "passes/quantize/normalizations.h"
#include "passes/quantize/ranges.h"
#include "passes/quantize/weights_only.h"

namespace liteconv {
namespace {

bool HasPlainWeights(const Node& node) {
  return IsLayer(node) && node.operand(1).constant() != nullptr &&
         node.operand(2).constant() != nullptr && node.operand(1).constant()->count() > 0;
}

// Whether the use is that of a layer whose weights can take in a factor for each input channel.
bool TakesFactors(Use use) {
  const Node& layer = *use.user;
  if (use.operand != 0 || !HasPlainWeights(layer)) return false;
  const Dim channels = layer.operand(0).dim(-1);
  const Dims& weights = layer.operand(1).shape();
  return weights.back() == channels || (weights.back() == 1 && weights[0] == channels);
}

bool IsGate(Value value) {
  while (value.DefinedBy(ops::kReshape)) value = value.node().operand(0);
  return value.DefinedBy(ops::kLogistic) || value.constant() != nullptr;
}

// The operands that a node passes a positive factor per channel on from: scaling them all scales
// its result alike. None for most ops.
Ints CarryingOperands(const Node& node) {
  if (node.Is(ops::kOutput) || node.type().rank() == 0) return {};
  const int64_t last = node.type().rank() - 1;
  const auto has_channels = [&](int64_t i) {
    return node.operand(i).rank() > 0 && node.operand(i).dim(-1) == node.shape()[last];
  };
  if (node.Is(ops::kAdd) || node.Is(ops::kSub)) {
    const auto carries = [&](int64_t i) { return has_channels(i) || node.operand(i).constant(); };
    return carries(0) && carries(1) ? Ints{0, 1} : Ints();
  }
  if (node.Is(ops::kMul)) {
    for (const int64_t i : {0, 1}) {
      if (IsGate(node.operand(1 - i)) && has_channels(i)) return {i};
    }
    return {};
  }
  const bool is_pool = node.Is(ops::kMaxPool) || node.Is(ops::kAvgPool);
  const bool carries =
      IsRelu(node) || node.Is(ops::kLeakyRelu) || node.Is(ops::kReshape) ||
      (is_pool && PoolWindow(node)[last].is_trivial()) ||
      (node.Is(ops::kPad) && SplatOf(node.operand(1)) == 0 && node[kLow][last] == 0) ||
      (node.Is(ops::kMean) && !node[kAxes].Contains(node.operand(0).rank() - 1));
  return carries && has_channels(0) ? Ints{0} : Ints();
}

// The values that have to be divided together, and the constants that bring that about.
struct ChannelGroup {
  Values values;
  // Layers that compute a value of the group, and constant operands that are divided too.
  List<Node*> writers;
  List<Use> constants;
  List<Node*> readers;
  // The logistic of each x * logistic(x). It gets x back by a product with the factors.
  List<Node*> gates;
};

// Factors that the product before a gate holds exactly in 8 bits, and that leave every channel the
// range in which the gate is not saturated. Empty if the channels' `peak` leaves no room for that.
List<float> FactorsForGates(List<float> factors, double peak) {
  if (factors.empty() || peak < 2 * kLogisticReach) return {};
  const float largest = std::ranges::max(factors);
  for (float& factor : factors) {
    const double share = std::max<double>(factor / largest, kLogisticReach / peak);
    factor = static_cast<float>(std::ceil(share * UINT8_MAX) / UINT8_MAX);
  }
  return factors;
}

class Equalizer {
 public:
  Equalizer(Graph& graph, const Statistics& statistics, Ranging ranging,
            const IntegerOptions& options)
      : graph_(graph), statistics_(statistics), ranging_(ranging), options_(options) {}

  bool Run() {
    const List<Node*> order = graph_.InOrder();
    exact_ = CoordinateNodes(order);
    if (!options_.integer_normalizations) normalizations_ = NormalizationNodes(order);
    bool changed = false;
    for (const Node* node : order) {
      for (const Value value : node->results()) {
        if (visited_.contains(value) || !value.uses().Any(TakesFactors)) continue;
        graph_.set_origin(node->name());
        changed |= Equalize(value);
      }
    }
    graph_.EraseUnused();
    return changed;
  }

 private:
  bool Equalize(Value seed) {
    ChannelGroup group;
    const bool is_closed = FindGroup(seed, group);
    if (is_closed) {
      visited_.insert(group.values.begin(), group.values.end());
    } else if (ranging_ == Ranging::kAtRunTime || normalizations_.contains(&seed.node())) {
      group = {.readers = seed.uses().Filter(TakesFactors).Map([](Use use) { return use.user; })};
    } else {
      return false;
    }
    List<float> chosen = FactorsFor(group.readers);
    if (!chosen.empty() && !group.gates.empty()) {
      chosen = FactorsForGates(chosen, statistics_.Of(group.gates[0]->operand(0))->high);
    }
    if (chosen.empty()) return false;
    const Value factors = Constant(graph_, Tensor::Of(DType::kF32, {chosen.size()}, chosen));
    const Value inverses = 1 / factors;
    for (Node* layer : group.writers) {
      Scale({layer, 1}, AlongAxis(inverses, 0, layer->operand(1).rank()));
      Scale({layer, 2}, inverses);
    }
    for (const Use use : group.constants) Scale(use, inverses);
    for (Node* gate : group.gates) Scale({gate, 0}, factors);
    const Value divided = is_closed ? Value() : seed * inverses;
    for (Node* layer : group.readers) {
      const Value weights = layer->operand(1);
      const bool is_depthwise = weights.dim(-1) != chosen.size();
      Scale({layer, 1}, is_depthwise ? AlongAxis(factors, 0, weights.rank()) : factors);
      if (divided) graph_.SetOperand(*layer, 0, divided);
    }
    return true;
  }

  // Follows the channels both ways. False if they meet a node that a factor would change.
  bool FindGroup(Value seed, ChannelGroup& group) const {
    constexpr int64_t kMostValues = 256;
    group.values = {seed};
    const auto join = [&](Value value) {
      if (!group.values.Contains(value)) group.values.push_back(value);
    };
    for (int64_t i = 0; i < group.values.size(); ++i) {
      const Value value = group.values[i];
      Node& node = value.node();
      if (i == kMostValues || exact_.contains(&node)) return false;
      if (HasPlainWeights(node)) {
        group.writers.push_back(&node);
      } else if (TakesInFactors(node)) {
        group.constants.push_back({&node, 1});
      } else {
        const Ints carrying = CarryingOperands(node);
        if (carrying.empty()) return false;
        for (const int64_t k : carrying) {
          node.operand(k).constant() != nullptr ? group.constants.push_back({&node, k})
                                                : join(node.operand(k));
        }
      }
      for (const Use use : value.uses()) {
        if (TakesFactors(use)) {
          group.readers.push_back(use.user);
        } else if (ranging_ == Ranging::kCalibrated && use.user->Is(ops::kLogistic) &&
                   value.uses().size() == 2 && statistics_.HasUsableRange(value)) {
          group.gates.push_back(use.user);
        } else if (CarryingOperands(*use.user).Contains(use.operand) &&
                   !TakesInFactors(*use.user)) {
          join(use.user->result());
        } else {
          return false;
        }
      }
    }
    // Weights that several nodes share would be in the file once for each.
    return (group.writers + group.readers).All([](const Node* layer) {
      return layer->operand(1).HasOneUse();
    });
  }

  // A product with a constant for each channel, as at the end of a normalization.
  static bool TakesInFactors(const Node& node) {
    return node.Is(ops::kMul) && node.operand(1).constant() != nullptr &&
           node.operand(1).rank() > 0 && node.operand(1).dim(-1) == node.shape().back();
  }

  List<float> FactorsFor(const List<Node*>& layers) const {
    List<Reader> readers;
    for (const Node* layer : layers) {
      const Value input = layer->operand(0);
      if (options_.KeepsFloat(*layer) || !layer->operand(1).HasOneUse() ||
          !statistics_.HasUsableRange(input) || statistics_.Of(input)->rows.empty()) {
        return {};
      }
      // Without a hybrid kernel a layer reads floats, and has nothing to gain.
      if (ranging_ == Ranging::kCalibrated || HasHybridKernel(*layer)) {
        readers.push_back({layer, statistics_.Of(input)});
      }
    }
    return readers.empty() ? List<float>()
                           : ChooseChannelFactors(readers, ranging_, options_.activations);
  }

  void Scale(Use use, Value factors) {
    graph_.SetOperand(*use.user, use.operand, use.user->operand(use.operand) * factors);
  }

  Graph& graph_;
  const Statistics& statistics_;
  Ranging ranging_;
  const IntegerOptions& options_;
  absl::flat_hash_set<const Node*> exact_, normalizations_;
  absl::flat_hash_set<Value> visited_;
};

}  // namespace

std::unique_ptr<Graph> Equalized(const Graph& graph, const Statistics& statistics, Ranging ranging,
                                 const IntegerOptions& options) {
  std::unique_ptr<Graph> clone = graph.Clone();
  return Equalizer(*clone, statistics, ranging, options).Run() ? std::move(clone) : nullptr;
}

void EqualizeTables(Graph& graph, const IntegerOptions& options) {
  // The rows' magnitudes stay float, so they must be a small part of the table.
  constexpr int64_t kNarrowestRow = 16;
  const List<Node*> order = graph.InOrder();
  const absl::flat_hash_set<const Node*> exact = CoordinateNodes(order);
  for (const Node* node : order) {
    if (!node->Is(ops::kGather) || exact.contains(node) || options.KeepsFloat(*node)) continue;
    const Value table = node->operand(0);
    if (table.constant() == nullptr || table.dtype() != DType::kF32 || table.rank() != 2 ||
        (*node)[kAxis] != 0 || table.dim(1).size() < kNarrowestRow || !table.HasOneUse() ||
        table.constant()->Compact().count() != table.constant()->count() ||
        table.constant()->count() < kFewestQuantized || node->type().rank() > 4) {
      continue;
    }
    List<float> peaks = RowPeaks(*table.constant());
    List<float> sorted = peaks;
    std::ranges::sort(sorted);
    if (!std::isfinite(sorted.back()) || sorted.back() <= 2 * sorted[sorted.size() / 2]) continue;
    for (float& peak : peaks) peak = std::max(peak, sorted.back() * 1e-6F);
    graph.set_origin(node->name());
    const Value scales = Constant(graph, Tensor::Of(DType::kF32, {peaks.size(), 1}, peaks));
    const auto pick = [&](Value rows) { return Rebuild(*node, {rows, node->operand(1)}); };
    graph.ReplaceUses(node->result(), pick(table * (1 / scales)) * pick(scales));
  }
  graph.EraseUnused();
}

}  // namespace liteconv
