// Finds the values whose parts have very different ranges, as a detector's boxes and scores do. On
// one grid, the narrow parts would lose their detail.
#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "passes/quantize/plan.h"

namespace liteconv {

// Given the largest magnitude of each channel, those that lie below a wide gap. None if there is no
// such gap.
Ints NarrowChannels(const List<float>& peaks);

// The nodes that stay float so that such parts never share a grid: those that rescale such an
// input, and those that assemble such an output.
absl::flat_hash_set<const Node*> NodesWithDisparateParts(const List<Node*>& order,
                                                         const Statistics& statistics);

struct RangeDisparity {
  // The names of the concatenation, and of its first part with a much narrower range.
  std::string concat, part;
  // How many times wider the whole range is than that part's.
  double ratio;
};

// Among the concatenations that `plan` runs on integers.
List<RangeDisparity> FindRangeDisparities(const Graph& graph, const Statistics& statistics,
                                          const PrecisionPlan& plan);

}  // namespace liteconv
