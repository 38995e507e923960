// The supported ops: one row each, in one file per family.
#pragma once

#include <functional>

#include "converter/tensorflow/operation.h"

namespace liteconv::tensorflow {

// Lets a translation return one value or several.
struct Results {
  Results(Value value) : values{value} {}                // NOLINT(google-explicit-constructor)
  Results(Values values) : values(std::move(values)) {}  // NOLINT(google-explicit-constructor)

  Values values;
};

using Translation = std::function<Results(Operation&)>;

struct OpRow {
  std::string_view name;
  Translation translate;
  // For `liteconv ops`.
  std::string_view limits;
  // The names of the output arguments, for an op that has several.
  List<std::string_view> outputs;
};

List<OpRow> ValueOps();
List<OpRow> MathOps();
List<OpRow> LayerOps();
List<OpRow> ShapeOps();
List<OpRow> IndexingOps();
List<OpRow> QuantizationOps();

const List<OpRow>& OpTable();
// Null for an unsupported op.
const OpRow* FindOp(std::string_view name);

}  // namespace liteconv::tensorflow
