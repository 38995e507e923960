#include "ir/state.h"

#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv {

bool IsState(const Node& port) {
  return (port.Is(ops::kInput) || port.Is(ops::kOutput)) &&
         port.graph().FindVariable(port.name()) != nullptr;
}

Ints DataPositions(const List<Node*>& ports) {
  return Range(ports.size()).Filter([&](int64_t i) { return !IsState(*ports[i]); });
}

List<Node*> DataPorts(const List<Node*>& ports) { return ports.Pick(DataPositions(ports)); }

void VerifyVariables(const Graph& graph) {
  for (const Node* port : graph.inputs() + graph.outputs()) {
    const Variable* variable = graph.FindVariable(port->name());
    if (variable == nullptr) continue;
    const Type& type = port->Is(ops::kInput) ? port->type() : port->operand(0).type();
    const Type first = variable->initial.type();
    Require(type.Expressed() == first || type.Held() == first, Code::kUnsupportedNode,
            "the variable ", Quote(variable->name), " starts as ", first, " and becomes ", type,
            ", but has to keep its type and shape",
            Advice("give a cache its full size from the start, and update slices of it"));
  }
}

State::State(const Graph& graph) : graph_(graph) {
  for (const Variable& each : graph.variables()) values_.emplace(each.name, each.initial);
}

List<Tensor> State::InputsWith(const List<Tensor>& data) const {
  int64_t next = 0;
  return graph_.inputs().Map([&](const Node* input) {
    return IsState(*input) ? values_.at(input->name()) : data[next++];
  });
}

void State::Advance(const List<Tensor>& outputs) {
  for (int64_t k = 0; k < outputs.size(); ++k) {
    const Node& output = *graph_.outputs()[k];
    if (IsState(output)) values_.at(output.name()) = outputs[k];
  }
}

}  // namespace liteconv
