// Constants, tuples, calls, and the instructions that leave values as they are.
#include <numeric>

#include "converter/xla/ops/op_table.h"
#include "ir/builders/complex.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::xla {
namespace {

// A parameter only reaches its translation if the chosen inputs leave it without a value.
Value UnfedParameter(Operation& /*op*/) {
  Refuse(Code::kOptionMismatch, "the outputs need this parameter, which ", Option::kInputs,
         " leaves out");
}

Values Constants(Operation& op) {
  return op.Literals("value").Map([&](const Literal& literal) {
    const Value stored = Constant(op.graph(), ToTensor(literal));
    return literal.type.is_complex ? AsValue(FromPairs(stored)) : stored;
  });
}

Value Counter(Operation& op) {
  const Dims shape = op.result_shape();
  const int64_t axis = op.IntList("dimensions")[0];
  return Broadcast(Iota(op.graph(), op.dtype(), shape[axis], axis, shape.size()), shape);
}

Values TupleElement(Operation& op) {
  const Ints& counts = op.operand_shape(0).leaves_per_element;
  const int64_t index = op.Int("index");
  Require(index >= 0 && index < counts.size(), "its operand has no element ", index);
  const int64_t begin = std::accumulate(counts.begin(), counts.begin() + index, int64_t{0});
  return op.operands()[0].Sub(begin, begin + counts[index]);
}

Values Call(Operation& op) { return op.Inline(op.graph(), op.callee(), op.operands()); }

OpRow Forwarding(std::string_view name, int operands, Translation translate) {
  return {name, OpTraits(operands, /*only_forwards=*/true), std::move(translate)};
}

OpRow Identity(std::string_view name) { return Forwarding(name, kVariadic, &Operation::leaves); }

}  // namespace

List<OpRow> ValueOps() {
  return {
      {"parameter", 0, UnfedParameter},
      {"constant", 0, Constants},
      {"iota", 0, Counter},
      Forwarding("get-tuple-element", 1, TupleElement),
      Forwarding("call", kVariadic, Call),
      Forwarding("fusion", kVariadic, Call),
      Identity("tuple"),
      Identity("copy"),
      Identity("opt-barrier"),
      Identity("custom-call:Sharding"),
  };
}

}  // namespace liteconv::xla
