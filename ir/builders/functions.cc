#include "ir/builders/functions.h"

#include <cmath>
#include <numbers>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

Value Atan2(Value y, Value x) { return Build(ops::kAtan2, {y, x}); }
Value OtherLeg(Value x) { return Sqrt((1 - x) * (x + 1)); }

// Adding or subtracting 1 loses the digits of a small x, which the series keeps.
Value WithSeriesNearZero(Value x, Value direct, double second, double third) {
  constexpr double kNear = 0.01;
  return Select(Less(Abs(x), Scalar(x, kNear)), x * (x * (x * third + second) + 1), direct);
}

}  // namespace

Value Square(Value x) { return x * x; }
Value Reciprocal(Value x) { return 1 / x; }

Value Polynomial(Value x, const List<double>& highest_first) {
  Value sum = Scalar(x, highest_first[0]);
  for (const double coefficient : highest_first.Sub(1)) sum = x * sum + coefficient;
  return sum;
}

Value Log1p(Value x) { return WithSeriesNearZero(x, Log(x + 1), -1.0 / 2, 1.0 / 3); }
Value Expm1(Value x) { return WithSeriesNearZero(x, Exp(x) - 1, 1.0 / 2, 1.0 / 6); }
Value Erfc(Value x) { return 1 - Build(ops::kErf, {x}); }
Value Truncate(Value x) { return IsFloat(x.dtype()) ? Sign(x) * Floor(Abs(x)) : x; }

Value TruncatedMod(Value a, Value b) {
  if (Lowest(a.dtype()) == 0) return FloorMod(a, b);
  return Sign(a) * FloorMod(Abs(a), Abs(b));
}

Value Tan(Value x) { return Build(ops::kSin, {x}) / Build(ops::kCos, {x}); }
Value Asin(Value x) { return Atan2(x, OtherLeg(x)); }
Value Acos(Value x) { return Atan2(OtherLeg(x), x); }
Value Atan(Value x) { return Atan2(x, Scalar(x, 1)); }
Value Sinh(Value x) { return Tanh(x) * Cosh(x); }
Value Cosh(Value x) { return Exp(x - std::numbers::ln2) + Exp(-std::numbers::ln2 - x); }

Value Asinh(Value x) {
  // Beyond this the square overflows, and the root is |x| anyway.
  constexpr double kLarge = 1e15;
  const Value size = Abs(x);
  const Value root = Max(Sqrt(Square(Clamp(size, 0, kLarge)) + 1), size);
  return WithSeriesNearZero(x, Sign(x) * Log(size + root), 0, -1.0 / 6);
}

Value Acosh(Value x) { return Log(x + Sqrt(x + 1) * Sqrt(x - 1)); }
Value Atanh(Value x) { return WithSeriesNearZero(x, (Log(x + 1) - Log(1 - x)) * 0.5, 0, 1.0 / 3); }

Value IsNan(Value x) { return NotEqual(x, x); }
Value IsInf(Value x) { return Equal(Abs(x), Scalar(x, INFINITY)); }
Value IsFinite(Value x) { return Less(Abs(x), Scalar(x, INFINITY)); }

// This form cannot overflow, unlike log(exp(x) + 1).
Value Softplus(Value x) { return Relu(x) - Log(Logistic(Abs(x))); }
Value Softsign(Value x) { return x / (Abs(x) + 1); }

Value Elu(Value x, double alpha) {
  const Value elu = Build(ops::kElu, {x});
  return alpha == 1 ? elu : LeakyRelu(elu, alpha);
}

}  // namespace liteconv
