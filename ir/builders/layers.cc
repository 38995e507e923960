#include "ir/builders/layers.h"

#include <cfloat>
#include <cmath>

#include "ir/base/limits.h"
#include "ir/builders/functions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// Of a batch normalization's mean, in standard deviations. Its rounding is then below 2^-20.
constexpr double kMostCancelled = 16;

Dim RangeLength(Value start, Value limit, Value step) {
  if (IsFloat(start.dtype())) {
    const Value steps = Relu(Build(ops::kCeil, {(limit - start) / step}));
    const std::optional<double> count = SplatOf(steps);
    if (!count) return AsSizes(Cast(steps, DType::kI32))[0];
    Require(*count <= limits::kElements, "the range has no end");
    return static_cast<int64_t>(*count);
  }
  const std::optional<Dim> first = KnownDim(start), end = KnownDim(limit), stride = KnownDim(step);
  if (first && end && stride) return Max(-FloorDiv(*first - *end, *stride), 0);
  const Value span = limit - start;
  return AsSizes(Max(stride == Dim(1) ? span : -FloorDiv(-span, step), Scalar(span, 0)))[0];
}

}  // namespace

Value BatchNorm(Value x, const BatchNormParameters& parameters, int64_t axis) {
  const auto [scale, offset, mean, variance, epsilon] = parameters;
  const auto along = [&](Value vector) {
    Unify(Product(vector.shape()), x.dim(axis));
    return AlongAxis(Cast(vector, x.dtype()), axis, x.rank());
  };
  const Value factor = along(scale) * Rsqrt(along(variance) + epsilon);
  const Value shift = along(mean) * factor;
  // A feature with a large mean and a small variance would be the difference of two large products.
  const auto is_small = [](double each) { return std::abs(each) <= kMostCancelled; };
  if (shift.constant() == nullptr || !shift.constant()->values<double>().All(is_small)) {
    return (x - along(mean)) * factor + along(offset);
  }
  return x * factor + (along(offset) - shift);
}

Value Standardize(Value x, const Ints& axes, double epsilon) {
  const Value centred = x - Mean(x, axes);
  return centred * Rsqrt(Mean(Square(centred), axes) + epsilon);
}

Value LocalResponseNorm(Value x, int64_t axis, int64_t before, int64_t after, double bias,
                        double alpha, double beta) {
  Window window(x.rank());
  window[axis] = MakeWindow({(Dim(before) + after + 1).size()}, {1}, {1}, {before}, {after})[0];
  return x * Pow(SumPool(Square(x), window) * alpha + bias, Scalar(x, -beta));
}

Value LogSumExp(Value x, const Ints& axes) {
  // A finite shift keeps a lane of infinities from becoming NaN.
  const Value shift = Clamp(Reduce(ops::kReduceMax, x, axes, true), -FLT_MAX, FLT_MAX);
  return Log(Sum(Exp(x - shift), axes)) + shift;
}

Value OneHot(Value indices, Dim depth, int64_t axis, Value on, Value off) {
  const int64_t rank = indices.rank() + 1;
  axis = NormalizeAxis(axis, rank);
  if (ByteWidth(indices.dtype()) < 4) indices = Cast(indices, DType::kI32);
  const Value classes = Iota(indices.graph(), indices.dtype(), depth, axis, rank);
  return Select(Equal(Unsqueeze(indices, {axis}), classes), on, off);
}

Value KeepDiagonals(Value x, std::optional<Value> lowest, std::optional<Value> highest) {
  const Value diagonal =
      Iota(x.graph(), DType::kI32, x.dim(-1), 1, 2) - Iota(x.graph(), DType::kI32, x.dim(-2), 0, 2);
  const auto bound = [](Value value) {
    return Cast(Clamp(Reshape(value, {}), INT32_MIN, INT32_MAX), DType::kI32);
  };
  if (lowest) x = Select(LessEqual(bound(*lowest), diagonal), x, Scalar(x, 0));
  if (highest) x = Select(LessEqual(diagonal, bound(*highest)), x, Scalar(x, 0));
  return x;
}

Value Arange(Value start, Value limit, Value step) {
  start = Reshape(start, {});
  limit = Reshape(limit, {});
  step = Reshape(step, {});
  Require(SplatOf(step) != 0, "the range's step is 0");
  Value result = Iota(start.graph(), start.dtype(), RangeLength(start, limit, step));
  if (SplatOf(step) != 1) result = result * step;
  return SplatOf(start) == 0 ? result : result + start;
}

Value ReverseSequence(Value x, Value lengths, int64_t batch_axis, int64_t time_axis) {
  const Ints leading = {NormalizeAxis(batch_axis, x.rank()), NormalizeAxis(time_axis, x.rank())};
  Require(leading[0] != leading[1] && lengths.rank() == 1,
          "it needs a batch axis, another for time, and a vector of lengths");
  const Ints perm = leading + OtherAxes(Sorted(leading), x.rank());
  lengths = Unsqueeze(Cast(lengths, DType::kI32), {1});
  const Value time = Iota(x.graph(), DType::kI32, x.dim(time_axis), 1, 2);
  const Value sources = Select(Less(time, lengths), lengths - 1 - time, time);
  return Transpose(Gather(Transpose(x, perm), sources, 1, 1), Inverse(perm));
}

}  // namespace liteconv
