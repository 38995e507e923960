#include "converter/interface_types.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/state.h"

namespace liteconv {
namespace {

Value ValueAt(const Node& end) { return end.Is(ops::kInput) ? end.result() : end.operand(0); }

// The inputs or outputs among `ends` that `wanted` is meant for.
List<Node*> Chosen(const List<Node*>& ends, const InterfaceType& wanted, Option option) {
  Require(IsInteger(wanted.dtype), Code::kInvalidOption, option, " takes an integer type");
  if (wanted.name.empty()) {
    return ends.Filter([](const Node* end) { return IsInteger(ValueAt(*end).dtype()); });
  }
  const List<std::string> names = ends.Map([](const Node* end) { return end->name(); });
  Require(names.Contains(wanted.name), Code::kOptionMismatch, option, " names ", Quote(wanted.name),
          ", but there are only ", Join(names.Map(Quote), ", "));
  List<Node*> named = ends.Filter([&](const Node* end) { return end->name() == wanted.name; });
  for (const Node* end : named) {
    Require(IsInteger(ValueAt(*end).dtype()), Code::kOptionMismatch, option,
            " changes integers, but ", Quote(wanted.name), " is ", ValueAt(*end).dtype(),
            Advice("to pass floats as integers, quantize with ", Option::kIoType));
  }
  return named;
}

void ChangeInput(Node& input, DType dtype) {
  Graph& graph = input.graph();
  const Type old = input.type();
  graph.set_origin(input.name());
  // Only an unused input can change its type, so its users wait on a stand-in.
  const Value stand_in = Filled(graph, old, 0);
  graph.ReplaceUses(input.result(), stand_in);
  graph.Retype(input, {dtype, old.shape});
  graph.ReplaceUses(stand_in, Cast(input.result(), old.dtype));
}

void ChangeOutput(Node& output, DType dtype) {
  output.graph().set_origin(output.name());
  output.graph().SetOperand(output, 0, Cast(output.operand(0), dtype));
}

// A variable has one type wherever it is read or replaced.
void ChangeVariable(Model& model, const std::string& name, DType dtype) {
  for (const auto& graph : model.graphs) {
    const Variable* variable = graph->FindVariable(name);
    if (variable == nullptr) continue;
    graph->SetVariable({name, variable->initial.ConvertedTo(dtype)});
    for (Node* port : graph->inputs() + graph->outputs()) {
      if (port->name() == name) (port->Is(ops::kInput) ? ChangeInput : ChangeOutput)(*port, dtype);
    }
  }
}

}  // namespace

void ChangeInterfaceTypes(Model& model, const ConvertOptions& options) {
  List<Node*> inputs;
  List<Node*> outputs;
  for (const auto& graph : model.graphs) {
    inputs += model.has_explicit_state ? graph->inputs() : DataPorts(graph->inputs());
    outputs += DataPorts(graph->outputs());
  }
  for (const InterfaceType& wanted : options.input_types) {
    for (Node* input : Chosen(inputs, wanted, Option::kInputTypes)) {
      IsState(*input) ? ChangeVariable(model, input->name(), wanted.dtype)
                      : ChangeInput(*input, wanted.dtype);
    }
  }
  for (const InterfaceType& wanted : options.output_types) {
    for (Node* output : Chosen(outputs, wanted, Option::kOutputTypes))
      ChangeOutput(*output, wanted.dtype);
  }
}

}  // namespace liteconv
