// Connected sets of permutable nodes of one rank: the nodes whose layout is chosen together.
#pragma once

#include "ir/graph.h"

namespace liteconv {

struct Region {
  int64_t rank;
  // Each after its operands.
  List<Node*> nodes;
  // What the nodes read and compute, constants aside.
  Values values;
};

// `belongs` may be true for permutable nodes only.
List<Region> FindRegions(const Graph& graph, bool (*belongs)(const Node&));

}  // namespace liteconv
