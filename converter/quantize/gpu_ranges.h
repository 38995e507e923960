// Apps let the GPU compute in float16 unless they ask for more, and that ends at 65,504.
#pragma once

#include "converter/quantize/workbench.h"

namespace liteconv {

// Warns of the first node whose values on the samples float16 cannot hold, and of max pools whose
// windows lie below the number from which the GPU's kernel starts.
List<Diagnostic> WarningsOfGpuRanges(const Graph& graph, const Samples& samples);

}  // namespace liteconv
