// Running a graph on samples, on all cores.
#pragma once

#include "converter/quantize/options.h"
#include "passes/quantize/post_training.h"

namespace liteconv {

using Samples = List<List<Tensor>>;

// The same whichever thread finishes first.
Calibration Calibrate(const Graph& graph, const Samples& samples, const QuantizeOptions& options);

}  // namespace liteconv
