// Recognises the scatters that only overwrite a few slices, as those into an attention cache do.
// The runtime updates a slice in place, whereas a general scatter rewrites every element.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// Takes the arguments of Scatter(), with `batch` the leading axes of the updates. No value if the
// coordinates are of another kind.
Value AsSliceUpdates(Value x, const Values& coordinates, Value updates, const Dims& batch,
                     Value keep);

}  // namespace liteconv
