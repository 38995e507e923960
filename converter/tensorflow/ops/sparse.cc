#include "converter/tensorflow/ops/sparse.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"

namespace liteconv::tensorflow {

Values PackedLeft(Value x, Value is_kept) {
  const int64_t last = x.rank() - 1;
  const Value ones = Cast(is_kept, DType::kI32);
  const Value places = Where(is_kept);
  const Value columns = Cast(GatherNd(Cumsum(ones, last, true, false), places), DType::kI64);
  // The zero serves a tensor without rows.
  const Value counts = Pad(Flatten(Sum(ones, {last})), {0}, {1});
  const Value longest = Cast(Reduce(ops::kReduceMax, counts, {0}, true), DType::kI64);
  return {Concat({SliceAxis(places, 1, 0, last), Unsqueeze(columns, {1})}, 1), GatherNd(x, places),
          Concat({DimsVector(x.graph(), DType::kI64, x.shape().Sub(0, last)), longest}, 0)};
}

}  // namespace liteconv::tensorflow
