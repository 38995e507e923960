// The rows of the kernel table, one file for each family of builtins. Only these files and table.cc
// include this header, which brings the names that rows are written with into their namespace.
#pragma once

#include <initializer_list>

#include "passes/kernels/spec.h"
#include "passes/kernels/use.h"

namespace liteconv::rows {

using enum DType;
using enum Effect;
using enum Encoding;
using enum IntegerKernel;
using enum TypedBy;

using Rows = std::initializer_list<KernelSpec>;

// Each holds its rows in a static list, which keeps the lists inside them alive too. It is not
// constexpr, since GCC 12 cannot evaluate a string_view in such a list.
Rows Activations();
Rows Arithmetic();
Rows ControlFlow();
Rows Conversions();
Rows Indexing();
Rows Layers();
Rows Logic();
Rows Movement();
Rows Reductions();
Rows Stateful();
Rows Unwritten();

// XNNPACK makes a lookup table of a quantized op with one constant number, and the result then
// lacks the axes that only the constant has.
inline constexpr Gap kTableDropsAxes = {&when::kScalarAddsAxes, kMayFail,
                                        "raise-rank-before-scalar"};

// XNNPACK claims the op although a tensor has too many axes for it, and the model fails to load.
constexpr Gap ClaimsAnyRank(std::string_view substitute) {
  return {&when::kAboveXnnpackRank, kRejects, substitute};
}

// With an operand that has no elements, the kernel fails or leaves its result's shape undefined.
inline constexpr Gap kFailsIfEmpty = {&when::kEmptyOperand, kMayFail, "fill-empty-operands"};

// A fault of the GPU whose substitute is as fast on the CPU, so that the default target avoids it.
constexpr Gap AlwaysAvoided(const Condition& when, std::string_view substitute) {
  return {&when, kMiscomputes, substitute, nullptr, true};
}

// A condition that only one family cites stands in that family's file.
inline constexpr Condition kQuantized{
    "quantized $0", [](const KernelUse& use) { return use.result().is_quantized(); }};
inline constexpr Condition kQuantizedRanksDiffer{
    "quantized $0 of computed operands of different ranks", [](const KernelUse& use) {
      const TensorUse& a = use.operand(0);
      const TensorUse& b = use.operand(1);
      return a.is_quantized() && a.is_computed() && b.is_computed() && a.rank() != b.rank() &&
             a.rank() > 0 && b.rank() > 0;
    }};

inline constexpr Gap kMissing = {&when::kAlways, kRejects};
// On a microcontroller, a layer's input and weights are both float or both integers.
inline constexpr Gap kRejectsHybrid = {&when::kHybridLayer, kRejects};
inline constexpr Gap kRejectsInt64Indices = {&when::kInt64Indices, kRejects};

// The GPU folds a constant into the layer before it, and then no longer computes that layer's own
// result. Kernel selection gives such an output a copy, and the two then stay apart.
inline constexpr Gap kLosesOutput = AlwaysAvoided(when::kOutputBeforeConstant, "");
inline constexpr Gap kSumsIdleLanes = {&when::kSpoiltLanes, kMiscomputes, "clear-idle-lanes"};

// The GPU's gaps in an elementwise op of two operands.
inline constexpr Gap kNoComputedScalar = {&when::kComputedScalar, kRejects, "lift-to-rank-4"};
inline constexpr Gap kMisplacesConstant = AlwaysAvoided(when::kMisplacedConstant, "lift-to-rank-4");
inline constexpr Gap kDropsBatch = {&when::kConstantAddsBatch, kMiscomputes, "compute-constant"};
inline constexpr Gap kLosesConstant = {&when::kSingleConstant, kMiscomputes, "compute-constant"};
inline constexpr Gap kSwapsOperands = {&when::kIntegerConstantLeft, kMiscomputes,
                                       "compute-constant"};
// Kernel selection reshapes the operand, since only then is it known to be quantized.
inline constexpr Gap kMisalignsAxes = AlwaysAvoided(kQuantizedRanksDiffer, "");
inline constexpr Gap kNoRepeats = {&when::kRepeatedOperand, kRejects, "separate-operands"};
inline const std::initializer_list<Gap> kCommutativeGaps = {
    kNoComputedScalar, kMisplacesConstant, kDropsBatch, kMisalignsAxes, kLosesConstant, kNoRepeats};
inline const std::initializer_list<Gap> kOrderedGaps = {
    kNoComputedScalar, kMisplacesConstant, kDropsBatch,   kMisalignsAxes,
    kLosesConstant,    kNoRepeats,         kSwapsOperands};

}  // namespace liteconv::rows
