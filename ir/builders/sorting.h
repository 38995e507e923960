// Sorting by several keys, and what builds on sorted elements.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// The i32 indices that sort the last axis upwards by the first key, then by the second, and so on.
Value SortingOrder(const Values& keys);
Value InvertPermutation(Value permutation);

// How many elements of each sorted row of `rows` are below each of that row's `values`, or also
// equal to it. As i32.
Value SearchSorted(Value rows, Value values, bool count_equals);

struct DistinctSlices {
  Value slices;
  // As i32: where each first appears, which of them each original is, and how often each appears.
  Value firsts, places, counts;
};

// The distinct slices of `x` along `axis`, in ascending order or else as they first appear.
DistinctSlices FindDistinct(Value x, int64_t axis, bool ascending);

}  // namespace liteconv
