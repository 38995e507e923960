// The supported ops: one row each, in one file per family.
#pragma once

#include "converter/onnx/ops/operation.h"
#include "converter/source/op_table.h"

namespace liteconv::onnx {

// Lets a translation return one tensor, several, or data of any kind.
struct Outputs {
  // NOLINTBEGIN(google-explicit-constructor)
  Outputs(Value value) : Outputs(Values{value}) {}
  Outputs(const Values& values)
      : data(values.Map([](Value value) { return value ? Datum(value) : Absent(); })) {}
  Outputs(const Results& results) : Outputs(results.values) {}
  Outputs(Data data) : data(std::move(data)) {}
  // NOLINTEND(google-explicit-constructor)

  Data data;
};

using OpRow = TranslationRow<Outputs(Operation&)>;
using Translation = OpRow::Translation;

List<OpRow> ValueOps();
List<OpRow> MathOps();
List<OpRow> ReductionOps();
List<OpRow> ShapeOps();
List<OpRow> SliceOps();
List<OpRow> IndexingOps();
List<OpRow> WindowOps();
List<OpRow> ResizeOps();
List<OpRow> NormalizationOps();
List<OpRow> AttentionOps();
List<OpRow> QuantizationOps();
List<OpRow> BlockOps();
List<OpRow> FusedOps();
List<OpRow> FusedAttentionOps();
List<OpRow> ControlFlowOps();
List<OpRow> LoopOps();
List<OpRow> SequenceOps();
List<OpRow> RecurrentOps();
List<OpRow> ScatterOps();
List<OpRow> VisionOps();
List<OpRow> SignalOps();
List<OpRow> BitOps();
List<OpRow> RandomOps();
List<OpRow> TableOps();

const TranslationTable<OpRow>& OpTable();

}  // namespace liteconv::onnx
