// The values that one integer tensor can hold.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace liteconv {

struct Grid {
  DType dtype = DType::kI8;
  float scale = 1;
  int64_t zero_point = 0;

  // The finest grid of i8, or symmetric one of i16, that holds zero and spans the range.
  static Grid Spanning(double low, double high, DType dtype);

  double lowest() const { return scale * (Lowest(dtype) - static_cast<double>(zero_point)); }
  double highest() const { return scale * (Highest(dtype) - static_cast<double>(zero_point)); }
  // The same values in i8 or u8. Any other type stays as it is.
  Grid In(DType byte_type) const;

  Value FakeQuant(Value x) const;
  // A `stored` constant.
  Value Store(Value constant) const;

  friend bool operator==(const Grid&, const Grid&) = default;
};

// Of a quantize, dequantize or fake_quant node with one scale whose levels fill 8 bits, as i8; or,
// with `allow_i16`, whose levels fill 16 bits symmetrically.
std::optional<Grid> GridOf(const Node& node, bool allow_i16 = false);

}  // namespace liteconv
