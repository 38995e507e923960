// The supported ops: one row each, in one file per family.
#pragma once

#include <functional>

#include "converter/source/translation.h"
#include "converter/tensorflow/operation.h"

namespace liteconv::tensorflow {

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
List<OpRow> ResampleOps();
List<OpRow> ShapeOps();
List<OpRow> IndexingOps();
List<OpRow> ContractionOps();
List<OpRow> QuantizationOps();
List<OpRow> ControlFlowOps();
List<OpRow> ListOps();
List<OpRow> ScatterOps();
List<OpRow> VisionOps();
List<OpRow> SignalOps();
List<OpRow> BitOps();

const RowsByName<OpRow>& OpTable();

}  // namespace liteconv::tensorflow
