// Runs a graph, for checking rewrites. It shares the converter's view of each op, so it is no
// judge of an importer.
#pragma once

#include <functional>
#include <map>

#include "ir/graph.h"

namespace liteconv {

using Observer = std::function<void(Value, const Tensor&)>;

// Computes a node's results from its operands.
using NodeRunner =
    std::function<List<Tensor>(const Node&, const List<Tensor>& operands, const SizeOf& size_of)>;

// One run of a graph, a node at a time, so that several runs can keep in step.
class Evaluation {
 public:
  // `order` is the graph's InOrder(), in which the nodes have to be run.
  Evaluation(const Graph& graph, const List<Node*>& order, const List<Tensor>& inputs,
             SizeOf outer = std::identity());

  // Of the node that is next.
  List<Tensor> OperandsOf(const Node& node) const;
  // Returns the node's results, and forgets the values that nothing else will read.
  const List<Tensor>& Run(const Node& node, const NodeRunner& run_node);
  const List<Tensor>& outputs() const { return outputs_; }

 private:
  SizeOf outer_;
  // By the symbol's text.
  std::map<std::string, int64_t> sizes_;
  // By node id.
  List<List<Tensor>> results_;
  Ints pending_uses_;
  List<Tensor> outputs_;
};

// The graph's outputs. `observe` sees every value as it is computed, and `run_node` takes the place
// of the ops' own evaluation. For a subgraph, `outer` has the sizes of the graphs around it.
List<Tensor> Evaluate(const Graph& graph, const List<Tensor>& inputs,
                      const Observer& observe = nullptr, const NodeRunner& run_node = nullptr,
                      const SizeOf& outer = std::identity());

// Floats in [-2, 2), integers in [0, 2): the same for a seed on every platform.
Tensor RandomTensor(DType dtype, const Ints& sizes, uint64_t seed);
// One random tensor per input. Each dynamic size gets a small value of its own.
List<Tensor> RandomInputs(const Graph& graph, uint64_t seed);

// The largest difference, as a fraction of the magnitude of `expected`; infinite if the types
// differ, or if only one has a NaN somewhere.
double RelativeError(const Tensor& actual, const Tensor& expected);

}  // namespace liteconv
