// The supported instructions: one row each, in one file per family. The row of a custom call is
// named "custom-call:TARGET".
#pragma once

#include "converter/source/op_table.h"
#include "converter/xla/ops/operation.h"

namespace liteconv::xla {

struct OpTraits {
  // NOLINTNEXTLINE(google-explicit-constructor): most rows only give the number of operands.
  OpTraits(int operands, bool only_forwards = false)
      : operands(operands), only_forwards(only_forwards) {}

  // How many operands the op takes, or kVariadic.
  int operands;
  // True for ops that only forward values, such as tuples. Failures pass through them, so later
  // unsupported ops are listed too.
  bool only_forwards;
  // False for an instruction that only StableHLO has.
  bool is_in_hlo = true;
};

using OpRow = TranslationRow<Results(Operation&), OpTraits>;
using Translation = OpRow::Translation;

inline OpRow OnlyInStableHlo(OpRow row) {
  row.traits.is_in_hlo = false;
  return row;
}

List<OpRow> ValueOps();
List<OpRow> MathOps();
List<OpRow> ShapeOps();
List<OpRow> IndexingOps();
List<OpRow> ReductionOps();
List<OpRow> OrderingOps();
List<OpRow> ContractionOps();
List<OpRow> ControlFlowOps();
List<OpRow> ScatterOps();
List<OpRow> SignalOps();
List<OpRow> BitOps();
List<OpRow> SizeOps();

const TranslationTable<OpRow>& OpTable();

}  // namespace liteconv::xla
