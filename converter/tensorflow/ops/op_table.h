// The supported ops: one row each, in one file per family.
#pragma once

#include "converter/source/op_table.h"
#include "converter/tensorflow/ops/operation.h"

namespace liteconv::tensorflow {

struct OpTraits {
  // The names of the output arguments, for an op that has several.
  List<std::string_view> outputs;
};

using OpRow = TranslationRow<Results(Operation&), OpTraits>;
using Translation = OpRow::Translation;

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
List<OpRow> ModuleOps();

const TranslationTable<OpRow>& OpTable();

}  // namespace liteconv::tensorflow
