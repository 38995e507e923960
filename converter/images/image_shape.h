#pragma once

#include <optional>

#include "ir/types/type.h"

namespace liteconv {

// The axis of the colours, if `shape` is that of grey or colour images: the last, or the third from
// the end.
inline std::optional<int64_t> ColourAxisOf(const Dims& shape) {
  const int64_t rank = shape.size();
  if (rank != 3 && rank != 4) return std::nullopt;
  for (const int64_t colours : {3, 1}) {
    for (const int64_t axis : {rank - 1, rank - 3}) {
      if (shape[axis] == colours) return axis;
    }
  }
  return std::nullopt;
}

}  // namespace liteconv
