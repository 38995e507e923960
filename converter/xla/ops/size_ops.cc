// Instructions that read free sizes, or state conditions on them.
#include "absl/strings/str_replace.h"
#include "converter/xla/ops/op_table.h"
#include "ir/ops/leaves.h"
#include "ir/ops/sizes.h"

namespace liteconv::xla {
namespace {

Value DimensionSize(Operation& op) {
  return DimScalar(op.graph(), DType::kI32, op[0].shape()[op.IntList("dimensions")[0]]);
}

// The runtime has no kernel that asserts, so a condition that depends on the inputs is dropped.
// The operands after the condition fill the message's placeholders.
Values AssertShape(Operation& op) {
  std::string message = op.Text("error_message");
  if (SplatOf(op[0]) != 0) return {};
  for (int64_t i = 1; i < op.operands().size(); ++i) {
    const std::optional<Dim> size = KnownDim(op[i]);
    if (size) message = absl::StrReplaceAll(message, {{Cat('{', i - 1, '}'), ToString(*size)}});
  }
  Refuse(Code::kOptionMismatch, "the inputs' sizes fail a check of JAX's: ", Quote(message));
}

}  // namespace

List<OpRow> SizeOps() {
  return {
      OnlyInStableHlo({"get-dimension-size", 1, DimensionSize}),
      OnlyInStableHlo({"custom-call:shape_assertion", kVariadic, AssertShape,
                       "checked if the sizes decide it, and else dropped"}),
  };
}

}  // namespace liteconv::xla
