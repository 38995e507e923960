// Evens out the channels of the values that layers read. A few large channels would leave the
// others few levels, so each is divided by a factor and the weights that read it are multiplied.
#pragma once

#include <memory>

#include "passes/quantize/options.h"
#include "passes/quantize/statistics.h"

namespace liteconv {

// Whether one range serves a value throughout, or the runtime finds one as each input arrives.
enum class Ranging { kCalibrated, kAtRunTime };

// A clone that computes the same, and whose nodes keep their ids. Null if nothing would gain.
// The factors go into the constants before a value. Where there are none and the value is float
// anyway, they cost a product.
std::unique_ptr<Graph> Equalized(const Graph& graph, const Statistics& statistics, Ranging ranging,
                                 const IntegerOptions& options);

// Divides each row of a large embedding table by its largest magnitude, and multiplies the rows
// that are picked by it again. Rounding then is as fine as with a scale for each row.
void EqualizeTables(Graph& graph, const IntegerOptions& options);

}  // namespace liteconv
