// Tables from constant keys to values.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// For each element of `x`, the one of `values` at the position of the first equal key, or else
// `fallback`. Only string keys need the runtime's hash table.
Value LookUp(Value x, const Tensor& keys, const Tensor& values, Value fallback);

}  // namespace liteconv
