// The second step of post-training quantization: which precision each node gets, and on which grid
// each value is rounded. A plan is plain data, which a search may copy and edit.
#pragma once

#include <map>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "passes/quantize/grid.h"
#include "passes/quantize/statistics.h"

namespace liteconv {

enum class Precision {
  kFloat32,
  // The node computes in float, from constants that are stored in 16 bits.
  kFloat16,
  // The node takes and yields floats, but its weights are stored in 8 bits.
  kDynamic,
  // The node computes on 8-bit or on 16-bit activations, with 8-bit weights. An input or output
  // with one of these is passed as integers.
  kInt8,
  kInt16x8,
  // As kDynamic, but a dense layer or a table has blocks of 4 bits if they suit it.
  kInt4,
};

inline bool HasIntegerWeightsOnly(Precision precision) {
  return precision == Precision::kDynamic || precision == Precision::kInt4;
}

inline bool HasIntegerActivations(Precision precision) {
  return precision == Precision::kInt8 || precision == Precision::kInt16x8;
}

struct NodePlan {
  Precision precision = Precision::kFloat32;
  // For a layer with integer activations, the mean of each input channel. From them follows how far
  // rounding the weights shifts each output, which is taken out of the bias. Empty for no
  // correction.
  List<double> input_means;
  // For a gather: whether its table gets scales for each row, as a dense layer's weights do.
  bool looks_up_rows = false;

  friend bool operator==(const NodePlan&, const NodePlan&) = default;
};

struct GraphPlan {
  // By node id. A node without an entry stays as it is.
  absl::flat_hash_map<int64_t, NodePlan> nodes;
  // The grid to which a value is rounded, if a node with integer activations computes or reads it.
  absl::flat_hash_map<ValueId, Grid> grids;
  // By node id, why a node that could compute on integers does not.
  std::map<int64_t, std::string_view> why_float;

  Precision PrecisionOf(const Node& node) const {
    const auto found = nodes.find(node.id());
    return found == nodes.end() ? Precision::kFloat32 : found->second.precision;
  }

  friend bool operator==(const GraphPlan&, const GraphPlan&) = default;
};

struct PrecisionPlan {
  GraphPlan main;
  // In the order of SubgraphsOf(). Those past the end of this list stay as they are.
  List<GraphPlan> subgraphs;

  friend bool operator==(const PrecisionPlan&, const PrecisionPlan&) = default;
};

}  // namespace liteconv
