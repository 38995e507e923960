// Ops that supply values or pass them on.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {
namespace {

Value Forward(Operation& op) { return op[0]; }

Translation ForwardIgnoring(std::string_view attribute) {
  return [=](Operation& op) {
    op.Ignore({attribute});
    return op[0];
  };
}

Value EnsureShape(Operation& op) {
  op.RequireShape("shape", op[0].shape());
  return op[0];
}

// The graph's inputs never reach their translation.
Value UnfedPlaceholder(Operation& /*op*/) {
  Refuse(Code::kOptionMismatch, "the outputs need this placeholder, but it is not an input",
         Advice("add it to ", Option::kInputs));
}

Value NoValue(Operation& /*op*/) { Refuse("it has no value"); }

}  // namespace

List<OpRow> ValueOps() {
  return {
      {"Const", [](Operation& op) { return op.ConstantAttr("value"); }},
      {"Placeholder", UnfedPlaceholder},
      {"PlaceholderWithDefault", ForwardIgnoring("shape"),
       "the default, unless it is made an input"},
      {"Identity", Forward},
      {"IdentityN", [](Operation& op) { return op.operands(); }},
      {"Snapshot", Forward},
      {"StopGradient", Forward},
      {"PreventGradient", ForwardIgnoring("message")},
      {"CheckNumerics", ForwardIgnoring("message"), "the check is dropped"},
      {"EnsureShape", EnsureShape},
      // The walker skips or inlines these ops. Their rows only make them count as supported.
      {"Assert", NoValue, "dropped"},
      {"NoOp", NoValue, "dropped"},
      {"PartitionedCall", NoValue, "inlined"},
      {"StatefulPartitionedCall", NoValue, "inlined"},
  };
}

}  // namespace liteconv::tensorflow
