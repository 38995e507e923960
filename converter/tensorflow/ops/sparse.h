// TensorFlow's sparse tensors are three dense ones: i64 indices, values, and the i64 shape.
#pragma once

#include "ir/graph.h"

namespace liteconv::tensorflow {

// The sparse tensor of the kept elements of `x`, moved to the start of the last axis.
Values PackedLeft(Value x, Value is_kept);

}  // namespace liteconv::tensorflow
