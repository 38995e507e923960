#include "converter/xla/ops/windows.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::xla {

XlaWindow ReadWindow(Operation& op, const Ints& sizes) {
  const auto factors = [&](std::string_view name) {
    return op.Has(name) ? op.IntList(name) : Ints(sizes.size(), 1);
  };
  const Ints spread = factors("base_dilations");
  Require(spread.All([](int64_t each) { return each > 0; }), "its base dilation is not positive");
  const Ints reversal = op.IntListIfAny("window_reversal");
  const Dims padding = op.DimList("padding");
  Require(padding.size() == 2 * sizes.size(), "its padding does not fit its window");
  const auto padding_at = [&](int64_t side) {
    return Range(sizes.size()).Map([&](int64_t axis) { return padding[2 * axis + side]; });
  };
  return {
      .axes = MakeWindow(sizes, factors("window_strides"), factors("window_dilations"),
                         padding_at(0), padding_at(1)),
      .spread = spread,
      .reversed_axes = Range(reversal.size()).Filter([&](int64_t i) { return reversal[i] != 0; }),
  };
}

Value SliceUpTo(Value x, const Dims& begin, const Dims& limit, const Ints& strides) {
  const Dims shape = Range(strides.size()).Map([&](int64_t axis) {
    Require(strides[axis] > 0, "a stride is not positive");
    return CeilDiv(limit[axis] - begin[axis], strides[axis]);
  });
  return Slice(x, begin, shape, strides);
}

Value MovedToFit(Value start, Dim size, Dim slice) {
  const Dim last = size - slice;
  Require(IsInteger(start.dtype()), "its indices are not integers");
  Require(last.highest() >= 0 && last.lowest() <= INT32_MAX, "a slice of ", slice,
          " does not fit a size of ", size);
  if (Holds(DType::kI32, start.dtype())) start = Cast(start, DType::kI32);
  if (last == 0) return Filled(start.graph(), start.type(), 0);
  if (last.is_static() && start.DefinedBy(ops::kDims) == nullptr)
    return Clamp(start, 0, last.highest());
  return Min(Max(start, Scalar(start, 0)), DimScalar(start.graph(), start.dtype(), last));
}

Value SpreadAndPad(Value x, const Ints& spread, const Dims& low, const Dims& high, Value fill) {
  Require(spread.size() == x.rank(), "the padding does not fit the rank of ", x.type());
  Ints gaps;
  Dims remaining;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    gaps.push_back(x.dim(axis).highest() > 1 ? spread[axis] - 1 : 0);
    // Interleaving also puts a gap after the last element.
    remaining.push_back(high[axis] - gaps.back() * Min(x.dim(axis), 1));
  }
  return Pad(Interleave(x, gaps, fill), low, remaining, fill);
}

}  // namespace liteconv::xla
