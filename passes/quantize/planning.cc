#include "passes/quantize/planning.h"

#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"
#include "passes/match.h"
#include "passes/quantize/disparity.h"
#include "passes/quantize/exact.h"
#include "passes/quantize/grid_choice.h"
#include "passes/quantize/integer_reach.h"
#include "passes/quantize/masks.h"
#include "passes/quantize/normalizations.h"

namespace liteconv {
namespace {

using enum IntegerKernel;

bool IsPlainFloat(Value value) {
  return value.constant() != nullptr && value.dtype() == DType::kF32;
}

// The integer kernel that the node could run as, judged by the node alone.
IntegerKernel CandidateKernel(const Node& node, const Statistics& statistics,
                              const IntegerOptions& options) {
  if (node.Is(ops::kOutput) || options.KeepsFloat(node)) return kNone;
  const IntegerKernel kernel = IntegerKernelOf(node, options.activations, options.platform);
  if (kernel == kNone) return kNone;
  if (IsLayer(node) && IsPlainFloat(node.operand(0))) return kNone;
  for (const int position : QuantizedFormOf(node).constant_operands) {
    if (!IsPlainFloat(node.operand(position))) return kNone;
  }
  const Values activations = node.operands().Pick(ActivationOperands(node)) + node.results();
  const bool has_ranges = activations.All([&](Value value) {
    return value.dtype() != DType::kF32 || value.constant() != nullptr ||
           statistics.HasUsableRange(value);
  });
  return has_ranges ? kernel : kNone;
}

// Between float ops, rounding what is only moved would cost ops and accuracy, and gain nothing.
void LeaveIdleMovementInFloat(const List<Node*>& order, const IntegerOptions& options,
                              IntegerNodes& kernels) {
  const auto role_of = [&](const Node& node) {
    if (node.Is(ops::kInput) || node.Is(ops::kOutput)) {
      return options.ports.TypeOf(node) ? IntegerRole::kComputes : IntegerRole::kFloat;
    }
    const auto found = kernels.find(&node);
    if (found == kernels.end()) return IntegerRole::kFloat;
    if (found->second != kMoves) return IntegerRole::kComputes;
    const bool reads_table = node.Is(ops::kGather) && node.operand(0).constant() != nullptr;
    return reads_table ? IntegerRole::kReadsTable : IntegerRole::kPassesOn;
  };
  const IntegerReach reach(order, role_of, IntegerReach::Through::kActivations);
  for (const Node* node : order) {
    if (!reach.Touches(*node)) kernels.erase(node);
  }
}

bool HoldEqualMatrices(Value a, Value b) {
  if (!a.constant() || !b.constant() || a.type() != b.type()) return false;
  if (a.constant()->IsSameView(*b.constant())) return true;
  return Range(a.dim(0).size()).All([&](int64_t row) {
    return a.constant()->Rows(row, 1).values<float>() == b.constant()->Rows(row, 1).values<float>();
  });
}

// For each lookup whose table equals a layer's weights, that layer. The layer is its own.
absl::flat_hash_map<const Node*, const Node*> TiedLayers(const List<Node*>& order) {
  absl::flat_hash_map<const Node*, const Node*> tied;
  for (const Node* lookup : order) {
    if (!PicksRows(*lookup) || lookup->operand(0).dtype() != DType::kF32) continue;
    for (const Node* layer : order) {
      if (IsLayer(*layer) && HoldEqualMatrices(lookup->operand(0), layer->operand(1))) {
        tied.emplace(lookup, layer);
        tied.emplace(layer, layer);
      }
    }
  }
  return tied;
}

// Plans one graph, without its subgraphs.
class GraphPlanner {
 public:
  GraphPlanner(const Graph& graph, const Statistics& statistics, const IntegerOptions& options,
               const Recipe& recipe, bool is_main)
      : graph_(graph),
        order_(graph.InOrder()),
        statistics_(statistics),
        options_(options),
        recipe_(recipe),
        is_main_(is_main),
        exact_(CoordinateNodes(order_)) {
    if (options.looks_up_rows) tied_layers_ = TiedLayers(order_);
  }

  GraphPlan Run() && {
    for (const Node* node : order_) PlanWeights(*node, WeightPrecisionOf(*node));
    const auto wants_integers = [&](const Node* node) {
      return HasIntegerActivations(recipe_.PrecisionOf(*node));
    };
    if (options_.ports.any() || order_.Any(wants_integers)) PlanIntegers();
    return std::move(plan_);
  }

 private:
  void PlanWeights(const Node& node, Precision precision) {
    if ((precision != Precision::kFloat16 && !HasIntegerWeightsOnly(precision)) ||
        node.Is(ops::kOutput) || IsQuantizedConstant(node.result()) || exact_.contains(&node) ||
        options_.KeepsFloat(node)) {
      return;
    }
    const bool keeps_table =
        precision == Precision::kFloat16 && node.Is(ops::kGather) &&
        Lacks(RuntimeOf(options_.platform.target), KernelNamed("GATHER"), when::kHalfTable);
    if (keeps_table) return;
    plan_.nodes[node.id()] = {.precision = precision,
                              .looks_up_rows = options_.looks_up_rows && PicksRows(node)};
  }

  // A table that is also a layer's weights takes that layer's precision, and so is stored once.
  // Where no table can have 4 bits, neither can that layer.
  Precision WeightPrecisionOf(const Node& node) const {
    const bool is_tied = tied_layers_.contains(&node);
    const Precision wanted = recipe_.PrecisionOf(is_tied ? *tied_layers_.at(&node) : node);
    const bool lacks_blocks =
        (is_tied || PicksRows(node)) && !options_.platform.Has(Feature::kBlockLookups);
    return wanted == Precision::kInt4 && lacks_blocks ? Precision::kDynamic : wanted;
  }

  void KeepInFloat(const absl::flat_hash_set<const Node*>& nodes, std::string_view reason) {
    for (const Node* node : nodes) plan_.why_float.try_emplace(node->id(), reason);
  }

  void FindNodesThatNeedFloat() {
    const absl::flat_hash_set<const Node*> normalizations = NormalizationNodes(order_);
    if (!options_.integer_normalizations)
      KeepInFloat(normalizations, "it is part of a normalization");
    absl::flat_hash_set<const Node*> epsilons = EpsilonNodes(order_);
    for (const Node* node : normalizations) epsilons.erase(node);
    KeepInFloat(epsilons, "rounding would lose its epsilon");
    KeepInFloat(MaskNodes(order_, statistics_), "it is part of a mask");
    KeepInFloat(exact_, "it computes indices, sizes, coordinates or angles");
    KeepInFloat(AccumulatingNodes(graph_, options_.ports), "it adds up state from call to call");
    if (!is_main_ || options_.ports.any()) return;
    const absl::flat_hash_set<const Node*> disparate = NodesWithDisparateParts(order_, statistics_);
    KeepInFloat(disparate, "it keeps parts of very different range apart");
    for (const Node* node : disparate) {
      // Its weights can still be small, and its products of integers.
      if (IsLayer(*node) && HasIntegerActivations(recipe_.PrecisionOf(*node)) &&
          options_.platform.Has(Feature::kHybrid)) {
        PlanWeights(*node, Precision::kDynamic);
      }
    }
  }

  void PlanIntegers() {
    FindNodesThatNeedFloat();
    IntegerNodes kernels;
    for (const Node* node : order_) {
      if (plan_.why_float.contains(node->id()) ||
          !HasIntegerActivations(recipe_.PrecisionOf(*node)))
        continue;
      const IntegerKernel kernel = CandidateKernel(*node, statistics_, options_);
      if (kernel != kNone) kernels[node] = kernel;
    }
    LeaveIdleMovementInFloat(order_, options_, kernels);

    const List<Feedback> feedback = is_main_ ? FindFeedback(graph_, statistics_) : List<Feedback>();
    plan_.grids =
        ChooseGrids(order_, kernels, feedback, statistics_, options_.activations, recipe_.clips);
    const Precision precision =
        options_.activations == DType::kI16 ? Precision::kInt16x8 : Precision::kInt8;
    for (const auto& [node, kernel] : kernels) {
      const bool is_corrected = IsLayer(*node) && recipe_.corrects_biases;
      plan_.nodes[node->id()] = {precision, is_corrected
                                                ? statistics_.Of(node->operand(0))->channel_means
                                                : List<double>()};
    }
    for (const Node* end : graph_.inputs() + graph_.outputs()) {
      // An input that the source rounds has its scale already.
      const Node* user = end->Is(ops::kInput) ? OnlyUser(end->result()) : nullptr;
      if (user != nullptr && user->Is(ops::kFakeQuant) && GridOf(*user))
        plan_.grids.erase(IdOf(end->result()));
      if (options_.ports.TypeOf(*end)) plan_.nodes[end->id()] = {precision};
    }
  }

  const Graph& graph_;
  List<Node*> order_;
  const Statistics& statistics_;
  const IntegerOptions& options_;
  const Recipe& recipe_;
  bool is_main_;
  absl::flat_hash_set<const Node*> exact_;
  absl::flat_hash_map<const Node*, const Node*> tied_layers_;
  GraphPlan plan_;
};

// A subgraph takes and yields floats, so integers inside cost a conversion of its state in each
// step. Hybrid kernels need none, and serve branches that no sample took.
Precision PrecisionInside(Precision wanted, const IntegerOptions& options) {
  const bool is_hybrid = HasIntegerActivations(wanted) && !options.ports.any() &&
                         options.platform.Has(Feature::kHybrid);
  return is_hybrid ? Precision::kDynamic : wanted;
}

}  // namespace

PrecisionPlan Plan(const Graph& graph, const Statistics& statistics, const IntegerOptions& options,
                   const Recipe& recipe) {
  const List<Graph*> subgraphs = SubgraphsOf(graph);
  PrecisionPlan plan{GraphPlanner(graph, statistics, options, recipe, true).Run(),
                     List<GraphPlan>(subgraphs.size())};
  IntegerOptions inside = options;
  inside.ports = {};
  const Statistics none;
  for (const Node* node : graph.InOrder()) {
    const Recipe inner{.precision = PrecisionInside(recipe.PrecisionOf(*node), options),
                       .clips = recipe.clips,
                       .corrects_biases = recipe.corrects_biases};
    for (const Subgraph& called : node->attrs().subgraphs()) {
      for (Graph* subgraph : WithSubgraphs(*called)) {
        const int64_t position = subgraphs.IndexOf(subgraph);
        const auto seen = statistics.subgraphs.find(position);
        const Statistics& own = seen == statistics.subgraphs.end() ? none : seen->second;
        plan.subgraphs[position] = GraphPlanner(*subgraph, own, inside, inner, false).Run();
      }
    }
  }
  return plan;
}

}  // namespace liteconv
