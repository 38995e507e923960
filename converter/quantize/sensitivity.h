// Finds how much error each stage of a graph causes, by quantizing it alone.
#pragma once

#include "converter/quantize/workbench.h"
#include "passes/quantize/stages.h"

namespace liteconv {

// A stage at a precision, while all others are float.
struct Probe {
  const Stage* stage;
  Precision precision;
};

// The mean squared relative error of each probe on the samples. The float graph runs once on a
// sample, and a probe only from its stage on.
List<double> ErrorsOf(Workbench& workbench, const Candidate& candidate, const List<Probe>& probes,
                      const Samples& samples);

// The names of the few stages that cause most of a measured candidate's error, in the graph's
// order.
List<std::string> WorstStages(Workbench& workbench, const Candidate& candidate);

// What each quantized stage of a measured candidate causes alone, in the graph's order.
List<LayerError> ErrorsByLayer(Workbench& workbench, const Candidate& candidate,
                               const GraphPlan& plan);

}  // namespace liteconv
