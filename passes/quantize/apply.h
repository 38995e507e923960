// The third step of post-training quantization: carrying out a plan.
#pragma once

#include <memory>

#include "passes/quantize/plan.h"
#include "passes/quantize/rounding.h"

namespace liteconv {

// A clone of `graph` that looks as if it had been trained with fake quantization: its weights are
// rounded, and a fake_quant stands on each activation that is. The evaluator can run it, and
// FoldQuantization() makes integer kernels of it. The nodes of `graph` keep their ids in it.
std::unique_ptr<Graph> Apply(const Graph& graph, const PrecisionPlan& plan, WeightRounder& rounder);

}  // namespace liteconv
