// The supported instructions: one row each, in one file per family. A custom call is named
// "custom-call:TARGET".
#pragma once

#include <functional>

#include "converter/hlo/instruction.h"
#include "converter/source/translation.h"

namespace liteconv::hlo {

using Translation = std::function<Results(const Instruction&)>;

struct OpRow {
  std::string_view name;
  int operands;
  Translation translate;
  // For `liteconv ops`.
  std::string_view limits;
  // It only hands leaves on, even failed ones, so that what lies behind it is reported too.
  bool is_plumbing = false;
};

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

const RowsByName<OpRow>& OpTable();

}  // namespace liteconv::hlo
