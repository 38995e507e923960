#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "passes/match.h"
#include "passes/quantize/integer_kernels.h"
#include "passes/quantize/post_training.h"

namespace liteconv {
namespace {

// Below this, a tensor's parameters and its extra op take more room than its floats.
constexpr int64_t kFewestQuantized = 1024;
constexpr int64_t kFewestHalved = 32;

bool IsFloatConstant(Value value, int64_t fewest) {
  return value.constant() != nullptr && value.dtype() == DType::kF32 &&
         value.constant()->Compact().count() >= fewest;
}

// Replaces the constants that `round` has a replacement for, rounding a shared one once.
void RoundConstants(Graph& graph, const IntegerOptions& options,
                    Value (*round)(const Node&, int64_t)) {
  absl::flat_hash_map<std::pair<Value, const Op*>, Value> rounded;
  for (Node* node : graph.InOrder()) {
    if (options.KeepsFloat(*node) || node->Is(ops::kOutput) || IsQuantizedConstant(node->result()))
      continue;
    graph.set_origin(node->name());
    // The bias comes last, and may depend on what became of the weights.
    for (int64_t i = 0; i < node->operands().size(); ++i) {
      Value& known = rounded[{node->operand(i), &node->op()}];
      if (!known || (IsLayer(*node) && i == 2)) known = round(*node, i);
      if (known) graph.SetOperand(*node, i, known);
    }
  }
}

Value AsFloat16(const Node& node, int64_t operand) {
  const Value value = node.operand(operand);
  // XNNPACK wants a layer's weights and bias in one type.
  if (IsLayer(node) && operand == 2) {
    const bool is_omitted = !node.Is(ops::kConv) && SplatOf(value) == 0;
    return IsQuantizedConstant(node.operand(1)) && value.constant() && !is_omitted
               ? RoundToFloat16(value)
               : Value();
  }
  const bool is_worth_it =
      IsFloatConstant(value, IsLayer(node) ? 2 * kFewestHalved : kFewestHalved);
  const bool bias_fits = !IsLayer(node) || AllElements(node.operand(2), [](double b) {
    return std::abs(b) <= Highest(DType::kF16);
  });
  return is_worth_it && bias_fits ? RoundToFloat16(value) : Value();
}

Value OnOwnGrid(Value constant) {
  double largest = 0;
  for (const double value : constant.constant()->values<double>())
    largest = std::max(largest, std::abs(value));
  const Value scale = Scalar(constant, std::max(largest, 1e-4) / INT8_MAX);
  return std::isfinite(largest) ? FakeQuant(constant, scale, {}, {-INT8_MAX, INT8_MAX}) : Value();
}

Value AsInt8(const Node& node, int64_t operand) {
  const Value value = node.operand(operand);
  if (!IsFloatConstant(value, kFewestQuantized)) return {};
  if (IsLayer(node)) return operand == 1 ? RoundToInt8(value) : Value();
  return node.Is(ops::kGather) || node.Is(ops::kBatchMatMul) ? OnOwnGrid(value) : Value();
}

}  // namespace

void QuantizeToFloat16(Graph& graph, const IntegerOptions& options) {
  RoundConstants(graph, options, AsFloat16);
}
void QuantizeWeights(Graph& graph, const IntegerOptions& options) {
  RoundConstants(graph, options, AsInt8);
}

}  // namespace liteconv
