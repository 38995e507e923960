// Fits the 4-bit weights of a graph's dense layers to their inputs on samples.
#pragma once

#include "converter/quantize/workbench.h"

namespace liteconv {

// All samples run in step, a node at a time, so each layer is fitted to what the rounded layers
// before it yield, and only one layer's statistics are in memory. Returns the weights for which the
// rounder got a fit.
List<Tensor> FitBlocks(const Graph& graph, const GraphPlan& plan, const Samples& samples,
                       WeightRounder& rounder);

}  // namespace liteconv
