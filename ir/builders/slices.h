// The ways to cut a tensor that TensorFlow and .tflite share.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// One bit per entry of a strided slice.
struct SliceMask {
  int64_t bits = 0;

  bool operator[](int64_t entry) const { return entry < 32 && ((bits >> entry) & 1) != 0; }
};

// Python's x[...], with one entry per index expression. The bounds are scalars.
struct SliceEntries {
  Values begin, end;
  Ints strides;
  SliceMask open_begin, open_end, ellipsis, new_axis, shrink;
};

Value StridedSlice(Value x, const SliceEntries& entries);
// A size of -1 reaches to the end.
Value SliceBySize(Value x, Value begin, Value sizes);

Values SplitEvenly(Value x, int64_t axis, int64_t count);
// One entry of `sizes` may be -1, for whatever is left.
Values SplitInferring(Value x, int64_t axis, Dims sizes);
Values Unstack(Value x, int64_t axis, int64_t count);

struct Margins {
  Dims low, high;
};

// From a matrix of paddings with a row per axis.
Margins RequireMargins(Value pairs);

}  // namespace liteconv
