#include "converter/tensorflow/op_table.h"

#include <algorithm>

namespace liteconv::tensorflow {

const List<OpRow>& OpTable() {
  static const List<OpRow> table = [] {
    List<OpRow> rows =
        ValueOps() + MathOps() + LayerOps() + ShapeOps() + IndexingOps() + QuantizationOps();
    std::sort(rows.begin(), rows.end(),
              [](const OpRow& a, const OpRow& b) { return a.name < b.name; });
    return rows;
  }();
  return table;
}

const OpRow* FindOp(std::string_view name) {
  const List<OpRow>& table = OpTable();
  const auto row = std::partition_point(table.begin(), table.end(),
                                        [&](const OpRow& each) { return each.name < name; });
  return row != table.end() && row->name == name ? &*row : nullptr;
}

}  // namespace liteconv::tensorflow
