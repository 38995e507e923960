// Chooses the candidate that a mode and an error budget ask for.
#pragma once

#include "converter/quantize/workbench.h"

namespace liteconv {

// The precision that all layers have before any is raised.
Precision StartingPrecision(QuantizeMode mode, const IntegerOptions& integers, bool is_proxy);

// `plain` has the legalized graph and its starting precision.
Candidate BestCandidate(Workbench& workbench, const Candidate& plain, const Samples& samples,
                        const QuantizeOptions& options);

}  // namespace liteconv
