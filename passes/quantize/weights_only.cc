#include "passes/quantize/weights_only.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// As kFewestQuantized, for half precision, which has no scales.
constexpr int64_t kFewestHalved = 32;

bool IsFloatConstant(Value value, int64_t fewest) {
  return value.constant() != nullptr && value.dtype() == DType::kF32 &&
         value.constant()->Compact().count() >= fewest;
}

bool SuitsFloat16(WeightRounder& rounder, Value value, int64_t fewest) {
  // Under this peak, elements an eighth as large are subnormal, and have fewer digits.
  constexpr float kLeastPeak = 0x1p-11;
  return IsFloatConstant(value, fewest) &&
         std::ranges::max(rounder.RowPeaksOf(*value.constant())) >= kLeastPeak;
}

// Rounds to i8 with one symmetric scale for the whole tensor. No value if an element is infinite.
Value WithOneScale(WeightRounder& rounder, Value constant) {
  const float largest = std::ranges::max(rounder.RowPeaksOf(*constant.constant()));
  if (!std::isfinite(largest)) return {};
  return rounder.ToGrid(constant, {DType::kI8, std::max(largest, 1e-4F) / INT8_MAX});
}

// Whether the operand is a matrix, or a table of vectors. A table of single numbers may hold
// scales or anything else that has to be exact.
bool IsMatrixOrTable(const Node& node, int64_t operand) {
  const Value value = node.operand(operand);
  return node.Is(ops::kBatchMatMul) ||
         (node.Is(ops::kGather) && value.rank() > 1 && value.dim(-1) != 1);
}

// Whether the operand is a learnt term such as a position embedding. An epsilon, a threshold or a
// mean is smaller, or has a magnitude at which half precision is too coarse.
bool IsEmbeddedTerm(WeightRounder& rounder, const Node& node, int64_t operand) {
  constexpr float kLargestPeak = 64;
  const Value value = node.operand(operand);
  return (node.Is(ops::kAdd) || node.Is(ops::kConcat)) &&
         IsFloatConstant(value, kFewestQuantized) &&
         std::ranges::max(rounder.RowPeaksOf(*value.constant())) <= kLargestPeak;
}

}  // namespace

Value AsFloat16(WeightRounder& rounder, const Node& node, int64_t operand) {
  const Value value = node.operand(operand);
  if (!IsLayer(node)) {
    const bool is_weight = IsMatrixOrTable(node, operand) || IsEmbeddedTerm(rounder, node, operand);
    return is_weight && SuitsFloat16(rounder, value, kFewestHalved) ? rounder.ToFloat16(value)
                                                                    : Value();
  }
  // XNNPACK wants a layer's weights and bias in one type.
  if (operand == 2) {
    const bool is_omitted = !node.Is(ops::kConv) && SplatOf(value) == 0;
    const Value weights = node.operand(1);
    const bool has_half_weights =
        IsQuantizedConstant(weights) && weights.node().operand(0).dtype() == DType::kF16;
    return has_half_weights && value.constant() && !is_omitted ? rounder.ToFloat16(value) : Value();
  }
  const bool bias_fits =
      AllElements(node.operand(2), [](double b) { return std::abs(b) <= Highest(DType::kF16); });
  return bias_fits && SuitsFloat16(rounder, value, 2 * kFewestHalved) ? rounder.ToFloat16(value)
                                                                      : Value();
}

Value AsIntegers(WeightRounder& rounder, const Node& node, int64_t operand, const NodePlan& plan) {
  const Value value = node.operand(operand);
  if (!IsFloatConstant(value, kFewestQuantized)) return {};
  if (IsLayer(node) ? operand != 1 : !IsMatrixOrTable(node, operand)) return {};
  if (!IsLayer(node) && !plan.looks_up_rows) return WithOneScale(rounder, value);
  // A table may hold masks.
  if (!IsLayer(node) && std::isinf(std::ranges::max(rounder.RowPeaksOf(*value.constant())))) {
    return {};
  }
  const Value blocks = plan.precision == Precision::kInt4 ? rounder.ToInt4(value) : Value();
  return blocks ? blocks : rounder.ToInt8(value);
}

}  // namespace liteconv
