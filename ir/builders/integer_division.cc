#include "ir/builders/integer_division.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

// Whether rounding the quotient down differs from rounding it towards zero.
Value IsNegativeFraction(Value a, Value b) {
  const Value zero = Scalar(a, 0);
  return And(NotEqual(FloorMod(a, b), zero), NotEqual(Less(a, zero), Less(b, zero)));
}

}  // namespace

Value TruncatedMod(Value a, Value b) {
  if (Lowest(a.dtype()) == 0) return FloorMod(a, b);
  if (IsFloat(a.dtype())) return Sign(a) * FloorMod(Abs(a), Abs(b));
  // The lowest integer has no absolute value.
  return FloorMod(a, b) - b * Cast(IsNegativeFraction(a, b), a.dtype());
}

// Long division, in which each step divides by an estimate in f32 and keeps the exact remainder.
Value DivideExactly(Value multiple, Value divisor) {
  // Each step gains 20 bits; falling a little short keeps the products from overflowing.
  constexpr int kSteps = 4;
  constexpr double kShort = 1 - 0x1p-21;
  const Value estimate = Cast(divisor, DType::kF32);
  Value quotient;
  for (int step = 0; step < kSteps; ++step) {
    const Value ratio = Cast(multiple, DType::kF32) / estimate;
    const Value part = Cast(step + 1 < kSteps ? ratio * kShort : Round(ratio), DType::kI64);
    quotient = quotient ? quotient + part : part;
    multiple = multiple - part * divisor;
  }
  return quotient;
}

Value TruncatedDivOfInt64(Value a, Value b) { return DivideExactly(a - TruncatedMod(a, b), b); }

// The multiple below `a` may lie outside the range, and that nearer to zero cannot.
Value FloorDivOfInt64(Value a, Value b) {
  return TruncatedDivOfInt64(a, b) - Cast(IsNegativeFraction(a, b), DType::kI64);
}

Value OneInPlaceOf(double avoided, Value divisor) {
  return Select(Equal(divisor, Scalar(divisor, avoided)), Scalar(divisor, 1), divisor);
}

}  // namespace liteconv
