// Scalar functions that have no op of their own, spelt out once for all formats. Each keeps its
// relative accuracy over the whole range of f32.
#pragma once

#include "ir/graph.h"

namespace liteconv {

Value Square(Value x);
Value Reciprocal(Value x);
Value Polynomial(Value x, const List<double>& highest_first);

// log(1 + x) for x from -0.5 to 1.
Value Log1pNearZero(Value x);
Value Log1p(Value x);
Value Expm1(Value x);
Value Erfc(Value x);
Value Truncate(Value x);

Value Tan(Value x);
Value Asin(Value x);
Value Acos(Value x);
Value Atan(Value x);
Value Sinh(Value x);
Value Cosh(Value x);
Value Asinh(Value x);
Value Acosh(Value x);
Value Atanh(Value x);

Value IsNan(Value x);
Value IsInf(Value x);
Value IsFinite(Value x);

Value Softplus(Value x);
Value Softsign(Value x);
// x where it is positive, else alpha * (exp(x) - 1).
Value Elu(Value x, double alpha);

}  // namespace liteconv
