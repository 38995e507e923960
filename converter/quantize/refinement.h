// Finds the best candidate of a mode. Each method that may lower the error is tried in turn, and is
// kept if it does so on the held-out samples.
#pragma once

#include "converter/quantize/workbench.h"

namespace liteconv {

// `plain` has the legalized graph and the mode's precision. With samples, the result is measured.
// `needs_statistics` asks for them even where the precision has no use for any.
Candidate Refined(Workbench& workbench, Candidate plain, const Samples& samples,
                  bool needs_statistics);

}  // namespace liteconv
