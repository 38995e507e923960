#include "ir/builders/special_functions.h"

#include <cmath>
#include <numbers>

#include "ir/builders/functions.h"
#include "ir/ops/bits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"

namespace liteconv {
namespace {

using std::numbers::pi;

// From here on, three terms of Stirling's series are as exact as f32.
constexpr int kStirlingStart = 4;

// Narrower constants would spoil the coefficients.
Value InFloat32(Value (*function)(Value), Value x) {
  Require(IsFloat(x.dtype()), "it is not defined for ", x.dtype());
  return Cast(function(Cast(x, DType::kF32)), x.dtype());
}

Value IsBelow(Value x, double bound) { return Less(x, Scalar(x, bound)); }

// pi x, less the whole turns that would cost digits.
Value HalfTurns(Value x) { return (x - Round(x)) * pi; }

Value LogGamma(Value x) {
  const Value z = Abs(x);
  const Value is_small = IsBelow(z, kStirlingStart);
  const Value w = Select(is_small, z + kStirlingStart, z);
  Value skipped = z;
  for (int i = 1; i < kStirlingStart; ++i) skipped = skipped * (z + i);
  const Value r = 1 / w;
  const Value positive = (w - 0.5) * (Log(w) - 1) + (std::log(2 * pi) - 1) / 2 +
                         r * Polynomial(r * r, {1.0 / 1260, -1.0 / 360, 1.0 / 12}) -
                         Log(Select(is_small, skipped, Scalar(x, 1)));
  const Value reflected =
      std::log(pi) - Log(z) - Log(Abs(Build(ops::kSin, {HalfTurns(x)}))) - positive;
  const Value is_pole = Or(IsInf(x), Equal(x, Min(Round(x), Scalar(x, 0))));
  return Select(is_pole, Scalar(x, INFINITY), Select(IsBelow(x, 0), reflected, positive));
}

Value Psi(Value x) {
  const Value z = Abs(x);
  const Value w = z + kStirlingStart;
  const Value r = 1 / w;
  Value positive = Log(w) - r * 0.5 - Polynomial(r * r, {1.0 / 252, -1.0 / 120, 1.0 / 12, 0});
  for (int i = kStirlingStart - 1; i >= 0; --i) positive = positive - 1 / (z + i);
  const Value reflected = positive + 1 / z - pi / Tan(HalfTurns(x));
  const Value is_pole = Equal(x, Min(Round(x), Scalar(x, 0)));
  return Select(is_pole, Scalar(x, NAN), Select(IsBelow(x, 0), reflected, positive));
}

// The two polynomials of M. Giles, "Approximating the erfinv function" (2011).
Value ErfInv(Value x) {
  const Value w = -Log((1 - x) * (x + 1));
  const Value middle =
      Polynomial(w - 2.5, {2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06,
                           0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941});
  const Value tail = Polynomial(
      Sqrt(w) - 3, {-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773,
                    -0.0076224613, 0.00943887047, 1.00167406, 2.83297682});
  const Value size = Abs(x);
  const Value inside = Select(IsBelow(w, 5), middle, tail);
  const Value outside = Select(Equal(size, Scalar(x, 1)), Scalar(x, INFINITY), Scalar(x, NAN));
  return Select(IsBelow(size, 1), inside, outside) * x;
}

// 2 p - 1 loses the digits of a small p, so the tails take P. Acklam's rational function.
Value Probit(Value p) {
  constexpr double kTail = 0.02425;
  const Value nearer = Min(p, 1 - p);
  const Value q = Sqrt(Log(nearer) * -2);
  const Value tail = Polynomial(q, {7.784894002e-03, 0.3223964580, 2.400758277, 2.549732539,
                                    -4.374664141, -2.938163983}) /
                     Polynomial(q, {7.784695709e-03, 0.3224671291, 2.445134137, 3.754408662, 1});
  const Value is_far = And(IsBelow(nearer, kTail), Greater(nearer, Scalar(p, 0)));
  return Select(is_far, tail * Sign(p - 0.5), ErfInv(p * 2 - 1) * std::numbers::sqrt2);
}

}  // namespace

Value Lgamma(Value x) { return InFloat32(LogGamma, x); }
Value Digamma(Value x) { return InFloat32(Psi, x); }
Value InverseErf(Value x) { return InFloat32(ErfInv, x); }
Value NormalQuantile(Value p) { return InFloat32(Probit, p); }

// On integers throughout, since some kernels take a subnormal float for zero.
Value NextAfter(Value x, Value target) {
  Require(x.dtype() == DType::kF32, "only f32 is supported");
  // Counts floats from zero; it is its own inverse.
  const auto ordinal = [](Value bits) { return Select(IsBelow(bits, 0), INT32_MIN - bits, bits); };
  const Value from = ordinal(Bitcast(x, DType::kI32));
  const Value to = ordinal(Bitcast(target, DType::kI32));
  const Value next = Bitcast(ordinal(Min(Max(to, from - 1), from + 1)), DType::kF32);
  return Select(Or(IsNan(x), IsNan(target)), Scalar(x, NAN), next);
}

// Gaussian elimination, with the largest element of each column as its pivot.
Value Determinant(Value matrices) {
  constexpr int64_t kMostRows = 64;
  const int64_t size = Unify(matrices.dim(-1), matrices.dim(-2)).size();
  Require(IsFloat(matrices.dtype()) && size <= kMostRows, "only matrices of floats with at most ",
          kMostRows, " rows are supported");
  const Dims outer = matrices.shape().Sub(0, matrices.rank() - 2);
  Value rest = Reshape(matrices, {Product(outer), size, size});
  Value product = Filled(rest.graph(), {rest.dtype(), {rest.dim(0), 1, 1}}, 1);
  for (int64_t rows = size; rows > 1; --rows) {
    const auto others = [&](Value x, int64_t axis) { return SliceAxis(x, axis, 1, rows - 1); };
    const Value chosen = ArgReduce(ops::kArgMax, Abs(SliceAxis(rest, 2, 0, 1)), 1, DType::kI32);
    const Value row = Gather(rest, chosen, 1, 1);
    const Value pivot = SliceAxis(row, 2, 0, 1);
    // The first row takes the chosen one's place.
    const Value position = Unsqueeze(chosen, {1});
    const Value is_chosen = Equal(Iota(rest.graph(), DType::kI32, rows - 1, 1, 3) + 1, position);
    const Value below = Select(is_chosen, SliceAxis(rest, 1, 0, 1), others(rest, 1));
    const Value divisor = Select(Equal(pivot, Scalar(pivot, 0)), Scalar(pivot, 1), pivot);
    rest = others(below, 2) - SliceAxis(below, 2, 0, 1) / divisor * others(row, 2);
    product = product * Select(IsBelow(position, 1), pivot, -pivot);
  }
  return Reshape(size == 0 ? product : product * rest, outer);
}

}  // namespace liteconv
