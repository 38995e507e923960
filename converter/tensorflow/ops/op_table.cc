#include "converter/tensorflow/ops/op_table.h"

namespace liteconv::tensorflow {

const TranslationTable<OpRow>& OpTable() {
  static const TranslationTable<OpRow> table(
      ValueOps() + MathOps() + LayerOps() + ResampleOps() + ShapeOps() + IndexingOps() +
      ContractionOps() + QuantizationOps() + ControlFlowOps() + ListOps() + ScatterOps() +
      VisionOps() + SignalOps() + BitOps() + ModuleOps() + VariableOps() + TableOps() +
      RandomOps() + ImageOps() + AudioOps() + SparseOps() + RaggedOps() + SetOps() + CudnnOps() +
      MatrixOps() + GradientOps());
  return table;
}

}  // namespace liteconv::tensorflow
