#include "converter/tensorflow/op_table.h"

namespace liteconv::tensorflow {

const RowsByName<OpRow>& OpTable() {
  static const RowsByName<OpRow> table(ValueOps() + MathOps() + LayerOps() + ResampleOps() +
                                       ShapeOps() + IndexingOps() + ContractionOps() +
                                       QuantizationOps() + ControlFlowOps() + ListOps() +
                                       ScatterOps() + VisionOps() + SignalOps() + BitOps());
  return table;
}

}  // namespace liteconv::tensorflow
