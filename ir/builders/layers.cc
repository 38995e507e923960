#include "ir/builders/layers.h"

#include <cfloat>
#include <cmath>

#include "ir/axes.h"
#include "ir/builders/functions.h"
#include "ir/limits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"

namespace liteconv {

Value BatchNorm(Value x, const BatchNormParameters& parameters, int64_t axis) {
  const auto [scale, offset, mean, variance, epsilon] = parameters;
  const auto along = [&](Value vector) {
    Unify(Product(vector.shape()), x.dim(axis));
    return AlongAxis(Cast(vector, x.dtype()), axis, x.rank());
  };
  const Value factor = along(scale) * Rsqrt(along(variance) + epsilon);
  return x * factor + (along(offset) - along(mean) * factor);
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
  Dim length;
  if (IsFloat(start.dtype())) {
    const Value steps = Build(ops::kCeil, {(limit - start) / step});
    const double count = RequireConstant(steps, "range").values<double>()[0];
    Require(count <= limits::kElements, "the range has no end");
    length = static_cast<int64_t>(std::max(count, 0.0));
  } else {
    const Dim span = RequireDims(limit, "limit")[0] - RequireDims(start, "start")[0];
    length = Max(-FloorDiv(-span, RequireDims(step, "step")[0]), 0);
  }
  return Iota(start.graph(), start.dtype(), length) * Reshape(step, {}) + Reshape(start, {});
}

}  // namespace liteconv
