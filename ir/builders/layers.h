// Layers that several formats have as one op, spelt out once.
#pragma once

#include "ir/graph.h"

namespace liteconv {

struct BatchNormParameters {
  Value scale, offset, mean, variance;
  double epsilon;
};

// With fixed statistics, as x * k + b. The parameters are vectors along `axis`.
Value BatchNorm(Value x, const BatchNormParameters& parameters, int64_t axis);
// To mean 0 and variance 1 over `axes`.
Value Standardize(Value x, const Ints& axes, double epsilon);
// x / (bias + alpha * s) ^ beta, where s sums the squares of the neighbours along `axis`.
Value LocalResponseNorm(Value x, int64_t axis, int64_t before, int64_t after, double bias,
                        double alpha, double beta);
Value LogSumExp(Value x, const Ints& axes);

// `axis` counts in the result. An index out of range gives `off` throughout.
Value OneHot(Value indices, Dim depth, int64_t axis, Value on, Value off);
// Keeps the elements of the last two axes with lowest <= column - row <= highest; zeroes the rest.
Value KeepDiagonals(Value x, std::optional<Value> lowest, std::optional<Value> highest);
// start, start + step, ... up to but without `limit`.
Value Arange(Value start, Value limit, Value step);
// Reverses the first `lengths[b]` steps of each sequence b.
Value ReverseSequence(Value x, Value lengths, int64_t batch_axis, int64_t time_axis);

}  // namespace liteconv
