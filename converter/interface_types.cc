#include "converter/interface_types.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/state.h"

namespace liteconv {
namespace {

Value ValueAt(const Node& end) { return end.Is(ops::kInput) ? end.result() : end.operand(0); }

bool HoldsIntegers(const Node* end) { return IsInteger(ValueAt(*end).dtype()); }

// Whether the integers at an input or output stand for real numbers.
bool HasScale(const Node& end) {
  if (end.Is(ops::kOutput)) return end.operand(0).DefinedBy(ops::kQuantize) != nullptr;
  return end.result().uses().Any([](Use use) { return use.user->Is(ops::kDequantize); });
}

// The inputs or outputs among `ends` that `wanted` is meant for. Without a name, an integer type is
// for floats only if there are no integers.
List<Node*> Chosen(const List<Node*>& ends, const InterfaceType& wanted, Option option) {
  if (wanted.name.empty()) {
    if (IsInteger(wanted.dtype) && (ends.Any(HoldsIntegers) || ByteWidth(wanted.dtype) > 2))
      return ends.Filter(HoldsIntegers);
    return ends.Filter([](const Node* end) { return IsFloat(ValueAt(*end).dtype()); });
  }
  const List<std::string> names = ends.Map([](const Node* end) { return end->name(); });
  Require(names.Contains(wanted.name), Code::kOptionMismatch, option, " names ", Quote(wanted.name),
          ", but there are only ", Join(names.Map(Quote), ", "));
  return ends.Filter([&](const Node* end) { return end->name() == wanted.name; });
}

// Whether `end` needs a cast. If it is a float, its type goes into `floats` instead.
bool NeedsCast(const Node& end, DType dtype, Option option, QuantizeMode mode,
               std::map<std::string, std::optional<DType>>& floats) {
  const DType old = ValueAt(end).dtype();
  const auto require = [&](bool holds, const auto&... cause) {
    Require(holds, Code::kOptionMismatch, option, " cannot make ", dtype, " of ", Quote(end.name()),
            ", which is ", old, cause...);
  };
  if (old == DType::kF32) {
    require(dtype == old || ByteWidth(dtype) <= 2, Advice("floats pass as int8, uint8 or int16"));
    require(dtype == old || (mode == QuantizeMode::kInt16x8) == (dtype == DType::kI16),
            Advice("it is int16 with ", Setting{Option::kQuantize, "int16x8"},
                   ", and int8 or uint8 otherwise"));
    floats[end.name()] = dtype == old ? std::nullopt : std::optional(dtype);
    return false;
  }
  if (old == dtype) return false;
  require(IsInteger(old) && IsInteger(dtype));
  require(!HasScale(end), " with a scale", Advice("convert the model that it was made from"));
  return true;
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

IntegerPorts ChangeInterfaceTypes(Model& model, const ConvertOptions& options) {
  List<Node*> inputs;
  List<Node*> outputs;
  for (const auto& graph : model.graphs) {
    inputs += model.has_explicit_state ? graph->inputs() : DataPorts(graph->inputs());
    outputs += DataPorts(graph->outputs());
  }
  IntegerPorts ports;
  const QuantizeMode mode = options.quantize.mode;
  for (const InterfaceType& wanted : options.input_types) {
    for (Node* input : Chosen(inputs, wanted, Option::kInputTypes)) {
      if (IsState(*input) && !HoldsIntegers(input)) continue;
      if (!NeedsCast(*input, wanted.dtype, Option::kInputTypes, mode, ports.inputs)) continue;
      IsState(*input) ? ChangeVariable(model, input->name(), wanted.dtype)
                      : ChangeInput(*input, wanted.dtype);
    }
  }
  for (const InterfaceType& wanted : options.output_types) {
    for (Node* output : Chosen(outputs, wanted, Option::kOutputTypes)) {
      if (NeedsCast(*output, wanted.dtype, Option::kOutputTypes, mode, ports.outputs))
        ChangeOutput(*output, wanted.dtype);
    }
  }
  return ports;
}

}  // namespace liteconv
