// The kernels of the segment ops, for writing and for reading.
#pragma once

#include "converter/tflite/plain_ops.h"
#include "ir/ops/segments.h"

namespace liteconv::tflite {

inline List<PlainOp> SegmentOps() {
  return {{&ops::kSegmentSum, Builtin::UNSORTED_SEGMENT_SUM},
          {&ops::kSegmentProd, Builtin::UNSORTED_SEGMENT_PROD},
          {&ops::kSegmentMax, Builtin::UNSORTED_SEGMENT_MAX},
          {&ops::kSegmentMin, Builtin::UNSORTED_SEGMENT_MIN}};
}

}  // namespace liteconv::tflite
