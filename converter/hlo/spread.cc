#include "converter/hlo/spread.h"

#include "ir/ops/movement.h"

namespace liteconv::hlo {

Value SpreadAndPad(Value x, const Ints& spread, const Dims& low, const Dims& high, Value fill) {
  Require(spread.size() == x.rank(), "the padding does not fit the rank of ", x.type());
  Ints gaps;
  Dims remaining;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    gaps.push_back(x.dim(axis).size() > 1 ? spread[axis] - 1 : 0);
    // Interleaving also puts a gap after the last element.
    remaining.push_back(high[axis] - gaps.back());
  }
  return Pad(Interleave(x, gaps, fill), low, remaining, fill);
}

}  // namespace liteconv::hlo
