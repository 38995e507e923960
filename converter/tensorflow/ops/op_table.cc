#include "converter/tensorflow/ops/op_table.h"

namespace liteconv::tensorflow {

const TranslationTable<OpRow>& OpTable() {
  static const TranslationTable<OpRow> table(
      ValueOps() + MathOps() + LayerOps() + ResampleOps() + ShapeOps() + IndexingOps() +
      ContractionOps() + QuantizationOps() + ControlFlowOps() + ListOps() + ScatterOps() +
      VisionOps() + SignalOps() + BitOps() + ModuleOps());
  return table;
}

}  // namespace liteconv::tensorflow
