// Branches, loops and the fused LSTM. IF and WHILE pass tensors of any type to their subgraphs.
#include "ir/ops/control_flow.h"

#include "ir/ops/lstm.h"
#include "passes/kernels/rows/rows.h"

namespace liteconv::rows {
namespace {

Message BranchAdvice() {
  return Message(
      "a branch is removed only if both sides can run, or its condition is fixed; if that follows "
      "from an input's size, give ",
      Option::kShapes);
}

Message LoopAdvice() {
  return Message(
      "a loop is unrolled only if its trip count is fixed; if that follows from an input's size, "
      "give ",
      Option::kShapes);
}

}  // namespace

Rows ControlFlow() {
  static const Rows rows = {
      {
          .name = "IF",
          .ops = {&ops::kIf},
          .releases = {{1, 15}},
          .cpu = {.gaps = {{&when::kBranchSizesMayAgree, kMiscomputes, "tell-branches-apart"}}},
          .gpu = {.gaps = {{&when::kAlways, kRejects, "branch-as-select", BranchAdvice}}},
          .micro = {.resolver = "AddIf"},
      },
      {
          .name = "UNIDIRECTIONAL_SEQUENCE_LSTM",
          .ops = {&ops::kLstm},
          .types = {kF32},
          .quantized = {.scales = kRescales,
                        .types = {kI8},
                        .constant_operands = {1, 2, 3, 4, 5},
                        .accumulator = {.for_8_bits = 32}},
          .releases = {{1, 13, 1}},
          .gpu = {.gaps = {kMissing}},
          .micro = {.resolver = "AddUnidirectionalSequenceLSTM",
                    .types = {kF32},
                    .quantized_types = {kI8},
                    .gaps = {kRejectsHybrid}},
      },
      {
          .name = "WHILE",
          .ops = {&ops::kWhile},
          .releases = {{1, 15}},
          .cpu = {.gaps = {{&when::kGrowingState, kMiscomputes, "guard-growing-state"}}},
          .gpu = {.gaps = {{&when::kAlways, kRejects, "unroll-loop", LoopAdvice}}},
          .micro = {.resolver = "AddWhile"},
      },
  };
  return rows;
}

}  // namespace liteconv::rows
