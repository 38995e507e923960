#include "converter/tensorflow/op_table.h"

namespace liteconv::tensorflow {

const RowsByName<OpRow>& OpTable() {
  static const RowsByName<OpRow> table(ValueOps() + MathOps() + LayerOps() + ResampleOps() +
                                       ShapeOps() + IndexingOps() + ContractionOps() +
                                       QuantizationOps());
  return table;
}

}  // namespace liteconv::tensorflow
