// Bounds on the error that a rule adds by doing arithmetic in another order. They are checked on
// the rule's constants, and it declines beyond them. docs/accuracy.md lists them by rule.
#pragma once

#include <functional>

#include "ir/graph.h"
#include "passes/rule.h"

namespace liteconv {

// Of the elements of a constant. Infinite if one is NaN, or if the value is no constant.
double LargestMagnitude(Value constant);

// Whether the constant `earlier + addend` is rounded by at most 2^-16 of `addend`. An epsilon would
// otherwise vanish, and be missed where the rest of the sum is 0.
bool SumKeeps(Value earlier, Value addend);

// Whether terms of this size may be rounded before they cancel against `x`. That adds an error of
// at most 2^-20, or of 2^-16 if `x` was rounded at that size anyway.
bool MayCancelLate(double terms, Value x);

// How much the constant factors after `value` magnify an error in it. At least 1.
double GainAfter(Value value);

// Wraps a rule that changes a result's last digit, so that it declines shortly before a floor or
// the like. There, 193 * (320 / 193) and 193 * (1 / 193 * 320) give different sizes.
std::function<Rewrite(const Node&)> UnlessRoundedToWhole(Rewrite (*apply)(const Node&));

// For a layer that reads x + addend, with one addend per input channel: the products that its
// outputs take of the addend.
struct AddendTerms {
  // For each output.
  List<double> sums;
  // The largest root of one output's sum of squares.
  double largest = 0;
};

AddendTerms TermsOf(const Tensor& weights, const Tensor& addend);

}  // namespace liteconv
