#include "passes/quantize/analysis.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/lstm.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "passes/quantize/integer_kernels.h"
#include "passes/quantize/normalizations.h"
#include "passes/quantize/recurrent.h"

namespace liteconv {
namespace {

using enum IntegerKernel;

constexpr std::string_view kNoInputRange = "its input has no range";
constexpr std::string_view kNoResultRange = "its result has no range";
// How many times coarser than the wanted grid a kernel's own may be. Rounding to that grid first is
// then off by two of the wanted steps at most.
constexpr double kCoarsestDetour = 4;

std::optional<Grid> GridIn(const absl::flat_hash_map<Value, Grid>& grids, Value value) {
  const auto found = grids.find(value);
  return found == grids.end() ? std::nullopt : std::optional(found->second);
}

double LargestMagnitude(Value constant) {
  double largest = 0;
  for (const double value : constant.constant()->Compact().values<double>()) {
    largest = std::isnan(value) ? INFINITY : std::max(largest, std::abs(value));
  }
  return largest;
}

std::optional<Grid> GridForConstant(Value constant, DType dtype) {
  if (!std::isfinite(LargestMagnitude(constant))) return std::nullopt;
  const List<double> values = constant.constant()->Compact().values<double>();
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return Grid::Spanning(*low, *high, dtype);
}

bool IsReadAsActivation(Use use) { return ActivationOperands(*use.user).Contains(use.operand); }

// Whether a sum or product can exceed 16 bits in a kernel that cuts it to those before it clamps
// it.
bool MayWrapAround(const Node& node, const List<Grid>& operands, const Grid& result) {
  if (result.dtype == DType::kI16 || !QuantizedFormOf(node).wraps_at_16_bits) return false;
  const List<double> largest =
      operands.Map([](const Grid& grid) { return std::max(-grid.lowest(), grid.highest()); });
  const double reach = node.Is(ops::kMul) ? largest[0] * largest[1] : largest[0] + largest[1];
  return reach > (INT16_MAX - UINT8_MAX) * static_cast<double>(result.scale);
}

// Whether the kernel's fixed-point arithmetic can bridge these grids, and to within a step or two.
bool CanRescale(const Node& node, const List<Grid>& operands, const Grid& result) {
  // Its result does not follow from its input's scale.
  if (node.Is(ops::kLstm)) return true;
  double scale = operands[0].scale;
  if (IsLayer(node)) {
    scale *= LargestMagnitude(node.operand(1).node().operand(1));
  } else if (node.Is(ops::kAdd) || node.Is(ops::kSub)) {
    for (const int64_t i : {0, 1}) {
      const bool is_rounded = node.operand(i).constant() != nullptr && !SplatOf(node.operand(i));
      if (is_rounded && operands[i].scale > kCoarsestDetour * result.scale) return false;
    }
    scale = std::max(operands[0].scale, operands[1].scale);
  } else if (operands.size() == 2) {
    scale *= operands[1].scale;
  }
  return scale < QuantizedFormOf(node).rescale_limit * result.scale &&
         !MayWrapAround(node, operands, result);
}

std::string_view WhyNoKernel(const Node& node, DType dtype) {
  return Contains(QuantizedFormOf(node).types, dtype) &&
                 node.type().rank() <= QuantizedFormOf(node).highest_rank
             ? "the platform lacks its integer kernel, or would get it wrong at these sizes"
             : "the runtime has no integer kernel for it";
}

}  // namespace

IntegerAnalysis::IntegerAnalysis(const Graph& graph, IntegerOptions options)
    : options_(std::move(options)) {
  const List<Node*> order = graph.InOrder();
  if (!options_.integer_normalizations) normalizations_ = NormalizationNodes(order);
  ChooseByteType(order);
  for (const Node* node : std::views::reverse(order)) {
    for (const Value result : node->results()) LookAhead(result);
  }
  for (const Node* node : order) Decide(*node);
  KeepUsefulMovement(order);
}

const IntegerAnalysis::Kernel* IntegerAnalysis::KernelOf(const Node& node) const {
  const auto found = kernels_.find(&node);
  return found == kernels_.end() ? nullptr : &found->second;
}

bool IntegerAnalysis::IsBoundary(const Node& node) const {
  return GridOf(node) && reach_->Touches(node);
}

std::optional<Grid> IntegerAnalysis::GridOf(const Node& node) const {
  // Integers that other integer ops compute are numbers, not quantized values.
  if (node.Is(ops::kDequantize) && !IsQuantizedConstant(node.result()) &&
      !(node.operand(0).DefinedBy(ops::kInput) && node.operand(0).HasOneUse())) {
    return std::nullopt;
  }
  if (node.Is(ops::kQuantize) &&
      !node.result().uses().All([](Use use) { return use.user->Is(ops::kOutput); })) {
    return std::nullopt;
  }
  const std::optional<Grid> grid = liteconv::GridOf(node, options_.activations == DType::kI16);
  return grid && grid->dtype == options_.activations ? grid : std::nullopt;
}

Message IntegerAnalysis::WhyFloat(const Node& node) const {
  const auto found = reasons_.find(&node);
  if (found == reasons_.end()) return {};
  return options_.KeepsFloat(node) ? Message("it is named by ", Option::kKeepFloat)
                                   : Message(found->second);
}

void IntegerAnalysis::ChooseByteType(const List<Node*>& order) {
  const List<Node*> layers = order.Filter(
      [](const Node* node) { return IsLayer(*node) && IsQuantizedConstant(node->operand(1)); });
  const auto all_have = [&](WeightForm form) {
    return layers.All([&](const Node* layer) { return HasForm(layer->operand(1), form); });
  };
  if (options_.activations == DType::kI8 && !all_have(WeightForm::kSymmetric) &&
      all_have(WeightForm::kAsymmetric)) {
    byte_type_ = DType::kU8;
  }
}

IntegerKernel IntegerAnalysis::KindOf(const Node& node) const {
  const IntegerKernel kind =
      IntegerKernelOf(node, Grid{options_.activations}.In(byte_type_).dtype, options_.platform);
  return kind == kRescales && KeepsOperandScale(node, options_.platform) ? kAverages : kind;
}

bool IntegerAnalysis::Moves(const Node& node) const {
  return KindOf(node) == kMoves && !options_.KeepsFloat(node);
}

void IntegerAnalysis::LookAhead(Value value) {
  if (value.dtype() != DType::kF32 || value.constant() != nullptr) return;
  List<std::optional<Grid>> wishes;
  for (const Use use : value.uses()) {
    const Node& user = *use.user;
    const bool has_kernel = !user.Is(ops::kOutput) && IsReadAsActivation(use) &&
                            IntegerKernelOf(user, options_.activations, options_.platform) != kNone;
    // Rounding commutes with whatever is monotonic and leaves values as they are.
    const bool commutes =
        has_kernel && (Moves(user) || (user.Is(ops::kClamp) && !options_.KeepsFloat(user)));
    wishes.push_back(commutes           ? GridIn(wanted_, user.result())
                     : use.operand == 0 ? GridOf(user)
                                        : std::nullopt);
    if (has_kernel &&
        (needed_.contains(user.result()) || (!commutes && wanted_.contains(user.result())))) {
      needed_.insert(value);
    }
  }
  if (!wishes.empty() && wishes[0] && wishes.AllAre(wishes[0])) wanted_[value] = *wishes[0];
}

void IntegerAnalysis::Decide(const Node& node) {
  if (node.Is(ops::kOutput) || node.operands().empty()) return;
  if (const std::optional<Grid> grid = GridOf(node)) {
    grids_[node.result()] = *grid;
    return;
  }
  if (node.operand(0).dtype() != DType::kF32) return;
  Kernel kernel;
  const std::string_view reason = Plan(node, kernel);
  if (!reason.empty()) {
    if (!node.op().Has(kMovesData)) reasons_[&node] = reason;
    return;
  }
  if (kernel.result) grids_[node.result()] = *kernel.result;
  kernels_[&node] = kernel;
}

std::string_view IntegerAnalysis::Plan(const Node& node, Kernel& kernel) const {
  const IntegerKernel kind = KindOf(node);
  if (options_.KeepsFloat(node)) return "it is to stay float";
  if (normalizations_.contains(&node)) return "it is part of a normalization";
  if (kind == kNone) return WhyNoKernel(node, options_.activations);
  if (kind == kMoves) return PlanMovement(node, kernel);
  if (IsLayer(node)) {
    if (!IsQuantizedConstant(node.operand(1))) return "its weights are not quantized to 8 bits";
    if (!HasForm(node.operand(1), weight_form()))
      return "its weights are not symmetric per output channel";
    if (node.operand(2).constant() == nullptr) return "its bias is not constant";
  }
  if (node.Is(ops::kLstm) && !HasQuantizedGates(node))
    return "its weights are not quantized to 8 bits";
  for (const int64_t i : ActivationOperands(node)) {
    const Value operand = node.operand(i);
    const std::optional<Grid> grid = operand.constant() != nullptr
                                         ? GridForConstant(operand, options_.activations)
                                         : GridIn(grids_, operand);
    if (!grid) return kNoInputRange;
    kernel.operands.push_back(*grid);
  }
  if (kind == kSelects) return "";
  kernel.result = ResultGrid(node, kernel.operands[0]);
  if (!kernel.result) return kNoResultRange;
  const std::optional<Grid> wanted = GridIn(wanted_, node.result());
  const bool is_precise = kind == kRescales
                              ? CanRescale(node, kernel.operands, *kernel.result)
                              : !wanted || kernel.result->scale <= kCoarsestDetour * wanted->scale;
  return is_precise ? "" : "its ranges are too far apart for the integer kernel";
}

std::optional<Grid> IntegerAnalysis::ResultGrid(const Node& node, const Grid& input) const {
  const IntegerKernel kind = KindOf(node);
  const std::optional<Grid> wanted = GridIn(wanted_, node.result());
  if (wanted && kind == kRescales) return wanted;
  if (!wanted && !needed_.contains(node.result())) return std::nullopt;
  if (kind == kFixed) return FixedGrid(node, options_.activations);
  // An average or a clamp stays within its input's range, so the input's grid holds the result.
  const bool is_bounded = kind == kAverages || node.Is(ops::kMean) || node.Is(ops::kClamp);
  return is_bounded ? std::optional(input) : std::nullopt;
}

std::string_view IntegerAnalysis::PlanMovement(const Node& node, Kernel& kernel) const {
  const Values operands = node.operands().Pick(ActivationOperands(node));
  const auto grids = operands.Filter([](Value operand) { return operand.constant() == nullptr; })
                         .Map([&](Value operand) { return GridIn(grids_, operand); });
  if (grids.Contains(std::nullopt)) return kNoInputRange;
  // Zero lies on every grid. Padding of -inf comes before a maximum, where the lowest level serves.
  const bool constants_fit = operands.All([&](Value operand) {
    return operand.constant() == nullptr || SplatOf(operand) == 0 ||
           (node.Is(ops::kPad) && SplatOf(operand) == -INFINITY);
  });
  kernel.result = constants_fit && !grids.empty() && grids.AllAre(grids[0])
                      ? grids[0]
                      : GridIn(wanted_, node.result());
  if (!kernel.result) return kNoResultRange;
  kernel.operands.assign(operands.size(), *kernel.result);
  return "";
}

// Moving integers is only worth it next to a kernel that computes with them. Elsewhere the graph
// stays float, where fake quantization can be emulated exactly.
void IntegerAnalysis::KeepUsefulMovement(const List<Node*>& order) {
  const auto role_of = [&](const Node& node) {
    if (node.Is(ops::kInput) || node.Is(ops::kOutput)) {
      return options_.ports.TypeOf(node) ? IntegerRole::kComputes : IntegerRole::kFloat;
    }
    if (GridOf(node)) return IntegerRole::kPassesOn;
    if (KernelOf(node) == nullptr) return IntegerRole::kFloat;
    if (!Moves(node)) return IntegerRole::kComputes;
    const bool reads_table = node.Is(ops::kGather) && IsQuantizedConstant(node.operand(0));
    return reads_table ? IntegerRole::kReadsTable : IntegerRole::kPassesOn;
  };
  reach_.emplace(order, role_of, IntegerReach::Through::kAllOperands);
  for (const Node* node : order) {
    if (!reach_->Touches(*node)) kernels_.erase(node);
  }
}

}  // namespace liteconv
