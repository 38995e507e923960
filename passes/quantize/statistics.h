// The first step of post-training quantization: what the float graph's activations look like on
// sample inputs. One set of statistics serves any number of plans.
#pragma once

#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/execute/executor.h"

namespace liteconv {

// A node's id and the index of one of its results. It names the same value in every clone of a
// graph.
using ValueId = std::pair<int64_t, int64_t>;

inline ValueId IdOf(Value value) { return {value.node().id(), value.index()}; }

// A channel is a position on the last axis. A value has none here if their number is free or huge.
struct ValueStatistics {
  // The range of the elements, widened to include zero. `high` is infinite if one was NaN.
  double low = 0;
  double high = 0;
  // How often the value was computed, and how many elements those had together.
  int64_t runs = 0;
  int64_t elements = 0;
  // About how many elements lie near each number. Those far below the largest count as zero.
  std::map<float, double> histogram;
  // The largest magnitude of each channel.
  List<float> channel_peaks;
  // Only the input of a layer has these: each channel's mean, and a few whole rows of channels.
  List<double> channel_means;
  List<List<float>> rows;

  double width() const { return high - low; }
  void Merge(const ValueStatistics& more);
};

struct Statistics {
  // An entry for each float activation of the graph, but not of its subgraphs.
  absl::flat_hash_map<ValueId, ValueStatistics> values;
  // Those of the subgraphs that ran, by their position in SubgraphsOf().
  std::map<int64_t, Statistics> subgraphs;

  // Null for a value that has no entry.
  const ValueStatistics* Of(Value value) const;
  // Whether the value was seen, and with a range that a grid can span.
  bool HasUsableRange(Value value) const;

  void Merge(const Statistics& more);
};

// Runs the graph on one input for each of its own.
Statistics GatherStatistics(Executor& executor, const Graph& graph, const List<Tensor>& sample);

}  // namespace liteconv
