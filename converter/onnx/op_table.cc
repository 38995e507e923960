#include "converter/onnx/op_table.h"

namespace liteconv::onnx {

const RowsByName<OpRow>& OpTable() {
  static const RowsByName<OpRow> table(ValueOps() + MathOps() + ReductionOps() + ShapeOps() +
                                       IndexingOps() + WindowOps() + ResizeOps() +
                                       NormalizationOps() + AttentionOps() + QuantizationOps());
  return table;
}

}  // namespace liteconv::onnx
