// Functions of floats that take a series or an algorithm, spelt out once for all formats.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// The logarithm of the gamma function's magnitude, and its derivative.
Value Lgamma(Value x);
Value Digamma(Value x);
Value InverseErf(Value x);
// The inverse of the standard normal distribution function.
Value NormalQuantile(Value p);
// The f32 next to `x` in the direction of `target`.
Value NextAfter(Value x, Value target);
// Of the square matrices in the last two axes.
Value Determinant(Value matrices);

}  // namespace liteconv
