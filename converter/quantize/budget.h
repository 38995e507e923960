// Raises the precision of some stages until the error is within a budget.
#pragma once

#include "converter/quantize/workbench.h"

namespace liteconv {

// What is kept small while stages are raised.
enum class Thrift { kStages, kLatency, kBytes };

// The estimate that kLatency keeps small.
double LatencyOf(const Candidate& candidate);

// `start` is measured on held-out samples, and so is the result. Refuses if nothing short of the
// float graph is within `max_error`.
Candidate WithinBudget(Workbench& workbench, const Candidate& start, double max_error,
                       Thrift thrift);

}  // namespace liteconv
