// Complex numbers, which the IR has no type for. While a model is imported, a complex tensor is a
// value of its parts' type that stems from a `complex` node, so the translations of reshapes, sums
// and the like need not know of it. Whatever makes real numbers of it takes it apart, and in the
// end no such node is in use.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// For the importers' tables.
inline constexpr std::string_view kComplexLimits =
    "complex numbers can be moved, selected, added, multiplied, divided, summed and exponentiated; "
    "they cannot enter or leave a model, a branch or a loop";

struct Complex {
  Value real;
  // No value stands for zeros.
  Value imaginary;

  // With zeros spelt out.
  Value Imaginary() const;
  // Applies a linear function to both parts.
  Complex Map(const std::function<Value(Value)>& function) const;
};

Complex operator*(const Complex& a, const Complex& b);
// For any `product` that is linear in both operands.
Complex Multiply(const Complex& a, const Complex& b,
                 const std::function<Value(Value, Value)>& product);
Complex Conjugate(const Complex& z);
Value Magnitude(const Complex& z);

// From and to a real tensor whose last axis holds the parts; the imaginary one may be left out.
Complex FromPairs(Value pairs);
Value ToPairs(const Complex& z);

Value AsValue(const Complex& z);
// Redoes on the parts what was built on top of AsValue().
Complex PartsOf(Value z);
// Refuses a graph in which a complex value was not taken apart.
void RequireNoComplex(Graph& graph);

}  // namespace liteconv
