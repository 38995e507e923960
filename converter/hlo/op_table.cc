#include "converter/hlo/op_table.h"

namespace liteconv::hlo {

const RowsByName<OpRow>& OpTable() {
  static const RowsByName<OpRow> table(ValueOps() + MathOps() + ShapeOps() + IndexingOps() +
                                       ReductionOps() + OrderingOps() + ContractionOps() +
                                       ControlFlowOps() + ScatterOps() + SignalOps() + BitOps());
  return table;
}

}  // namespace liteconv::hlo
