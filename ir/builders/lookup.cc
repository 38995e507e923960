#include "ir/builders/lookup.h"

#include <algorithm>
#include <cmath>

#include "ir/builders/sorting.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/search.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// The position of the first of each distinct key, in the ascending order of the keys.
template <typename Wide>
Ints FirstOfEach(const List<Wide>& keys) {
  Require(keys.All([](Wide key) { return !std::isnan(key); }), "a key is NaN");
  std::map<Wide, int64_t> firsts;
  for (int64_t i = 0; i < keys.size(); ++i) firsts.emplace(keys[i], i);
  Ints positions;
  for (const auto& [key, position] : firsts) positions.push_back(position);
  return positions;
}

// Whether a table with an entry for every integer between the keys is small enough.
bool LieClose(const Tensor& ascending) {
  constexpr double kEntriesPerKey = 4;
  constexpr double kAlwaysFew = 1024;
  if (!IsInteger(ascending.dtype())) return false;
  const List<double> keys = ascending.values<double>();
  return keys[0] > std::max<double>(Lowest(ascending.dtype()), INT32_MIN / 2) &&
         keys.back() < std::min<double>(Highest(ascending.dtype()), INT32_MAX / 2) &&
         keys.back() - keys[0] <= std::max(kAlwaysFew, kEntriesPerKey * ascending.count());
}

// `table` has an entry for each of the ascending `keys`, and a last one for all other keys.
Value EntriesFor(Value x, const Tensor& keys, const Tensor& table) {
  Graph& graph = x.graph();
  const int64_t count = keys.count();
  if (x.dtype() == DType::kString) {
    return Gather(Constant(graph, table), Build(ops::kFindString, {x, Constant(graph, keys)}), 0);
  }
  if (LieClose(keys)) {
    const Ints numbers = keys.values<int64_t>();
    const int64_t below = numbers[0] - 1;
    const int64_t above = numbers.back() + 1;
    Ints entries(above - below + 1, count);
    for (int64_t i = 0; i < count; ++i) entries[numbers[i] - below] = i;
    const Value within =
        Min(Max(x, DimScalar(graph, x.dtype(), below)), DimScalar(graph, x.dtype(), above));
    return Gather(Constant(graph, Take(table, 0, entries)),
                  Cast(within, DType::kI32) - static_cast<double>(below), 0);
  }
  const Value sorted = Constant(graph, keys);
  const Value flat = Flatten(x);
  const Value before =
      Flatten(SearchSorted(Unsqueeze(SliceAxis(sorted, 0, 0, std::max<int64_t>(count - 1, 1)), {0}),
                           Unsqueeze(flat, {0}), false));
  const Value nearest = count == 1 ? before * 0 : before;
  const Value entry = Select(Equal(Gather(sorted, nearest, 0), flat), nearest,
                             DimScalar(graph, DType::kI32, count));
  return Reshape(Gather(Constant(graph, table), entry, 0), x.shape());
}

Tensor Joined(const Tensor& vector, const Tensor& last) {
  return {vector.dtype(),
          {vector.count() + 1},
          Bytes::Own(Cat(vector.bytes().text(), last.bytes().text()))};
}

}  // namespace

Value LookUp(Value x, const Tensor& keys, const Tensor& values, Value fallback) {
  Require(keys.rank() == 1 && keys.sizes() == values.sizes(), "its table has the keys ",
          keys.type(), " and the values ", values.type());
  Require(x.dtype() == keys.dtype() && fallback.dtype() == values.dtype(), "its table maps ",
          keys.dtype(), " to ", values.dtype());
  if (keys.count() == 0) return Broadcast(fallback, x.shape());
  const Ints order = IsFloat(keys.dtype()) ? FirstOfEach(keys.values<double>())
                                           : FirstOfEach(keys.values<int64_t>());
  // Strings keep their order, since the numbers that stand for them mean nothing in a file.
  const Ints kept = x.dtype() == DType::kString ? Sorted(order) : order;
  const Tensor distinct = Take(keys, 0, kept);
  const Tensor found = Take(values, 0, kept);
  if (const Tensor* known = fallback.constant(); known != nullptr && known->count() == 1) {
    return EntriesFor(x, distinct, Joined(found, *known));
  }
  const Value positions =
      EntriesFor(x, distinct, Tensor::Vector(DType::kI32, Range(kept.size() + 1)));
  return Select(Less(positions, DimScalar(x.graph(), DType::kI32, kept.size())),
                Gather(Constant(x.graph(), Joined(found, found.Head(1))), positions, 0), fallback);
}

}  // namespace liteconv
