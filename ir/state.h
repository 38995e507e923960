// Calling a graph that has variables, again and again.
#pragma once

#include <map>

#include "ir/graph.h"

namespace liteconv {

// Whether an input or an output is a variable's.
bool IsState(const Node& port);
// The positions of the inputs or outputs that are no variable's.
Ints DataPositions(const List<Node*>& ports);
List<Node*> DataPorts(const List<Node*>& ports);

// Refuses a variable whose input, output and initial value differ in shape or element type.
void VerifyVariables(const Graph& graph);

// The values of a graph's variables between two calls.
class State {
 public:
  explicit State(const Graph& graph);

  // One tensor for each input, from one for each data input.
  List<Tensor> InputsWith(const List<Tensor>& data) const;
  // Takes all outputs of a call.
  void Advance(const List<Tensor>& outputs);

 private:
  const Graph& graph_;
  std::map<std::string, Tensor> values_;
};

}  // namespace liteconv
