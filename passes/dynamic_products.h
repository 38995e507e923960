// ONNX Runtime's dynamic quantization spells out, around each product, what the runtime's hybrid
// kernels do inside: finding the input's range, rounding to it, and scaling the sums back.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// Makes each such product one of floats and 8-bit weights, and returns how many there were. A
// hybrid kernel has a range for each row, so its results differ from the source's by rounding.
int64_t RecogniseDynamicProducts(Graph& graph);

}  // namespace liteconv
