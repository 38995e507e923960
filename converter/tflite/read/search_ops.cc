// The kernels that find elements by their values, or combine them by segment.
#include "converter/tflite/builtins.h"
#include "converter/tflite/read/operation.h"
#include "flatbuffers/flexbuffers.h"
#include "ir/builders/detection.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/search.h"
#include "ir/ops/segments.h"
#include "ir/ops/sizes.h"

namespace liteconv::tflite {
namespace {

Values Largest(const Operation& op) {
  const Values found = Extremes(op[0], AsSizes(op[1])[0], true);
  return {found[0], Cast(found[1], op.ResultType(1))};
}

Values Distinct(const Operation& op) {
  const Values found = Unique(op[0]);
  return {found[0], Cast(found[1], op.ResultType(1))};
}

Values Survivors(const Operation& op) {
  return BuildAll(op.graph(), ops::kNonMaxSuppression, {op[0], op[1], op[3], op[4]},
                  {kShape(AsSizes(op[2]))});
}

Values DetectObjects(const Operation& op) {
  const auto* bytes = op.custom_options();
  Require(bytes != nullptr && flexbuffers::VerifyBuffer(bytes->data(), bytes->size()),
          Code::kDamagedFile, "its options are damaged");
  const flexbuffers::Map options = flexbuffers::GetRoot(bytes->data(), bytes->size()).AsMap();
  return Detections(op[0], op[1], op[2], [&](const char* name) -> std::optional<double> {
    const flexbuffers::Reference option = options[name];
    return option.IsNumeric() || option.IsBool() ? std::optional(option.AsDouble()) : std::nullopt;
  });
}

}  // namespace

List<OpRow> SearchRows() {
  List<OpRow> rows = {
      {Builtin::TOPK_V2, Largest},
      {Builtin::WHERE, Unary(Where)},
      {Builtin::UNIQUE, Distinct},
      {Builtin::NON_MAX_SUPPRESSION_V4, Survivors},
      {"CUSTOM:TFLite_Detection_PostProcess", DetectObjects, "replaced by builtins"},
  };
  for (const EncodedOp& each : OpsEncodedAs(Encoding::kSegments)) {
    rows.emplace_back(each.code, [=](const Operation& op) {
      return ReduceSegments(*each.op, op[0], op[1], AsSizes(op[2])[0]);
    });
  }
  return rows;
}

}  // namespace liteconv::tflite
