#include "converter/xla/ops/op_table.h"

namespace liteconv::xla {

const TranslationTable<OpRow>& OpTable() {
  static const TranslationTable<OpRow> table(
      ValueOps() + MathOps() + ShapeOps() + IndexingOps() + ReductionOps() + OrderingOps() +
      ContractionOps() + ControlFlowOps() + ScatterOps() + SignalOps() + BitOps() + SizeOps());
  return table;
}

}  // namespace liteconv::xla
