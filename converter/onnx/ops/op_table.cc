#include "converter/onnx/ops/op_table.h"

namespace liteconv::onnx {

const TranslationTable<OpRow>& OpTable() {
  static const TranslationTable<OpRow> table(
      ValueOps() + MathOps() + ReductionOps() + ShapeOps() + SliceOps() + IndexingOps() +
      WindowOps() + ResizeOps() + NormalizationOps() + AttentionOps() + QuantizationOps() +
      BlockOps() + FusedOps() + FusedAttentionOps() + ControlFlowOps() + LoopOps() + SequenceOps() +
      RecurrentOps() + ScatterOps() + VisionOps() + SignalOps() + BitOps() + RandomOps() +
      TableOps());
  return table;
}

}  // namespace liteconv::onnx
