// The supported ops: one row each, in one file per family.
#pragma once

#include <functional>

#include "converter/onnx/operation.h"
#include "converter/source/translation.h"

namespace liteconv::onnx {

using Translation = std::function<Results(Operation&)>;

struct OpRow {
  std::string_view name;
  Translation translate;
  // For `liteconv ops`.
  std::string_view limits;
};

List<OpRow> ValueOps();
List<OpRow> MathOps();
List<OpRow> ReductionOps();
List<OpRow> ShapeOps();
List<OpRow> IndexingOps();
List<OpRow> WindowOps();
List<OpRow> ResizeOps();
List<OpRow> NormalizationOps();
List<OpRow> AttentionOps();
List<OpRow> QuantizationOps();

const RowsByName<OpRow>& OpTable();

}  // namespace liteconv::onnx
