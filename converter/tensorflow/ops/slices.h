// Python's x[...], as the ops that read, replace or differentiate a slice spell it.
#pragma once

#include "converter/tensorflow/ops/operation.h"
#include "ir/builders/slices.h"

namespace liteconv::tensorflow {

// From the operands 1 to 3, and the masks.
SliceEntries SliceEntriesOf(Operation& op);
// `x` after x[entries] = values.
Value WithSlice(Value x, const SliceEntries& entries, Value values);

}  // namespace liteconv::tensorflow
