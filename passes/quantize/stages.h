// Divides a graph into the parts that get one precision each, and estimates what a part costs.
#pragma once

#include "passes/quantize/options.h"
#include "passes/quantize/plan.h"

namespace liteconv {

// An input or a node with weights, and then the nodes that follow it until the next such node.
struct Stage {
  List<const Node*> nodes;

  const std::string& name() const { return nodes[0]->name(); }
};

// In the graph's order.
List<Stage> StagesOf(const Graph& graph);
// At most `count` stages, each of several consecutive ones.
List<Stage> Merged(const List<Stage>& stages, int64_t count);

struct StageCost {
  // In the time of one multiply-add in float.
  double latency = 0;
  double bytes = 0;
};

// The statistics tell how large the values are.
StageCost CostOf(const Stage& stage, Precision precision, const Statistics& statistics,
                 const Platform& platform);

}  // namespace liteconv
