#include "ir/builders/functions.h"

#include <cmath>
#include <numbers>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv {
namespace {

Value Atan2(Value y, Value x) { return Build(ops::kAtan2, {y, x}); }
Value OtherLeg(Value x) { return Sqrt((1 - x) * (x + 1)); }

Value IsBelow(Value x, double bound) { return Less(x, Scalar(x, bound)); }

// Polynomial() as simplifying leaves it, without the product with a scalar that it starts with.
Value Horner(Value x, const List<double>& highest_first) {
  Value sum = x * highest_first[0] + highest_first[1];
  for (const double coefficient : highest_first.Sub(2)) sum = sum * x + coefficient;
  return sum;
}

// What `value` only rearranges and cuts.
Value Uncut(Value value) {
  while (value.node().op().Has(kMovesData) && !value.DefinedBy(ops::kConcat)) {
    value = value.node().operand(0);
  }
  return value;
}

}  // namespace

Value Square(Value x) { return x * x; }
Value Reciprocal(Value x) { return 1 / x; }

Value Polynomial(Value x, const List<double>& highest_first) {
  Value sum = Scalar(x, highest_first[0]);
  for (const double coefficient : highest_first.Sub(1)) sum = x * sum + coefficient;
  return sum;
}

// log(1 + x) is 2 atanh(x / (2 + x)). The polynomial is a minimax fit, within 2e-7.
Value Log1pNearZero(Value x) {
  const Value ratio = x / (x + 2);
  return ratio * Polynomial(ratio * ratio, {0.342260502, 0.395894613, 0.666760029, 1.99999967});
}

// Adding 1 loses the digits of a small x, and XNNPACK's logarithm has none to spare near 1. On some
// CPUs it makes infinity and NaN finite, so those pass it by.
Value Log1p(Value x) {
  const Value far = Select(LessEqual(x, Scalar(x, Highest(x.dtype()))), Log(x + 1), x);
  return Select(IsBelow(Abs(x), 0.5), Log1pNearZero(x), far);
}

// This form subtracts nothing, so it keeps the digits of a small x.
Value Expm1(Value x) { return Tanh(x * 0.5) * (Exp(x) + 1); }

// The approximation is that of the Cephes library, op for op as XLA has it.
Value Erfc(Value x) {
  const Value square = x * x;
  const Value inverse = 1 / square;
  const Value erf = x * Horner(square, {7.85386146e-05, -0.000801019371, 0.00518832775,
                                        -0.0268538129, 0.112835854, -0.37612626, 1.12837911});
  const Value near =
      Horner(inverse, {0.0232682, -0.138703942, 0.368742466, -0.582473278, 0.621000469,
                       -0.494451523, 0.340488, -0.274112701, 0.563825965});
  const Value far = Horner(inverse, {-10.477664, 12.9772, -7.49551868, 2.92101908, -1.01526523,
                                     0.42184633, -0.282076746, 0.564189494});
  const Value tail = Select(IsBelow(-square, -88.7228394), Scalar(x, 0),
                            Exp(-square) / Abs(x) * Select(IsBelow(Abs(x), 2), near, far));
  return Select(IsBelow(Abs(x), 1), 1 - erf, Select(IsBelow(x, 0), 2 - tail, tail));
}

Value Truncate(Value x) { return IsFloat(x.dtype()) ? Sign(x) * Floor(Abs(x)) : x; }

Value Tan(Value x) { return Build(ops::kSin, {x}) / Build(ops::kCos, {x}); }
Value Asin(Value x) { return Atan2(x, OtherLeg(x)); }
Value Acos(Value x) { return Atan2(OtherLeg(x), x); }
Value Atan(Value x) {
  // A quotient of two parts of one tensor is the phase of a complex number. A Fourier transform of
  // silence is exactly 0 here, where the source's leaves rounding noise, so 0 / 0 gets the phase 0.
  const Node* quotient = x.DefinedBy(ops::kDiv);
  if (quotient != nullptr && quotient->operand(0) != quotient->operand(1) &&
      Uncut(quotient->operand(0)) == Uncut(quotient->operand(1)) &&
      Uncut(quotient->operand(0)).DefinedBy(ops::kConcat)) {
    const Value zero = Scalar(x, 0);
    x = Select(Equal(quotient->operand(0), zero), zero, x);
  }
  return Atan2(x, Scalar(x, 1));
}

Value Sinh(Value x) { return Tanh(x) * Cosh(x); }
Value Cosh(Value x) { return Exp(x - std::numbers::ln2) + Exp(-std::numbers::ln2 - x); }

Value Asinh(Value x) {
  // Beyond this the square overflows, and the root is |x| anyway.
  constexpr double kLarge = 1e15;
  const Value size = Abs(x);
  const Value square = Square(size);
  return Sign(x) * Select(IsBelow(size, kLarge), Log1p(size + square / (Sqrt(square + 1) + 1)),
                          Log(size) + std::numbers::ln2);
}

Value Acosh(Value x) { return Asinh(Sqrt((x - 1) * 0.5)) * 2; }

Value Atanh(Value x) {
  const Value size = Abs(x);
  return Sign(x) * Log1p(size * 2 / (1 - size)) * 0.5;
}

Value IsNan(Value x) { return NotEqual(x, x); }
Value IsInf(Value x) { return Equal(Abs(x), Scalar(x, INFINITY)); }
Value IsFinite(Value x) { return Less(Abs(x), Scalar(x, INFINITY)); }

Value Softplus(Value x) { return Build(ops::kSoftplus, {x}); }
Value Softsign(Value x) { return x / (Abs(x) + 1); }

Value Elu(Value x, double alpha) {
  const Value elu = Build(ops::kElu, {x});
  return alpha == 1 ? elu : LeakyRelu(elu, alpha);
}

}  // namespace liteconv
