#include "converter/xla/ops/division.h"

#include "ir/builders/bitwise.h"
#include "ir/builders/integer_division.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::xla {
namespace {

bool MayBeIntegerZero(Value divisor) {
  if (!IsInteger(divisor.dtype())) return false;
  while (divisor.DefinedBy(ops::kBroadcast) != nullptr) divisor = divisor.node().operand(0);
  if (const Tensor* known = divisor.constant())
    return known->Compact().values<int64_t>().Contains(0);
  const std::optional<Dims> sizes = KnownDims(divisor);
  return !sizes || sizes->Any([](Dim size) { return size.lowest() <= 0; });
}

Value Guarded(Value (*divide)(Value, Value), Value a, Value b, Value for_zero) {
  if (!MayBeIntegerZero(b)) return divide(a, b);
  return Select(Equal(b, Scalar(b, 0)), for_zero, divide(a, OneInPlaceOf(0, b)));
}

}  // namespace

Value Quotient(Value a, Value b) {
  if (!IsInteger(a.dtype())) return a / b;
  return Guarded([](Value x, Value y) { return x / y; }, a, b, BitwiseNot(Scalar(a, 0)));
}

Value Remainder(Value a, Value b) { return Guarded(TruncatedMod, a, b, a); }

Value FlooredQuotient(Value a, Value b) {
  const Value zero = Scalar(a, 0);
  return Guarded(FloorDiv, a, b, BitwiseNot(zero) - Cast(NotEqual(a, zero), a.dtype()));
}

Value FlooredRemainder(Value a, Value b) { return Guarded(FloorMod, a, b, a); }

}  // namespace liteconv::xla
