// Makes the plan that gives each node of a legalized graph the precision that is wanted for it, if
// it can have that. The nodes that stay in float get no entry.
#pragma once

#include "passes/quantize/options.h"
#include "passes/quantize/plan.h"

namespace liteconv {

struct Recipe {
  // If it has integer activations, those are of the type that the IntegerOptions name.
  Precision precision = Precision::kInt8;
  // By id, the main graph's nodes that get another precision. A subgraph follows its node.
  absl::flat_hash_map<int64_t, Precision> exceptions;
  // Whether a range may leave out rare extremes.
  bool clips = false;
  // Whether biases make up for the mean error of their rounded weights.
  bool corrects_biases = true;

  Precision PrecisionOf(const Node& node) const {
    const auto found = exceptions.find(node.id());
    return found == exceptions.end() ? precision : found->second;
  }
};

// Only integer activations need the statistics.
PrecisionPlan Plan(const Graph& graph, const Statistics& statistics, const IntegerOptions& options,
                   const Recipe& recipe);

}  // namespace liteconv
