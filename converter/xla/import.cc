#include "converter/xla/import.h"

#include "converter/source/shape_advice.h"
#include "converter/xla/input_sizes.h"
#include "converter/xla/ops/grids.h"
#include "converter/xla/ops/op_table.h"
#include "converter/xla/walker.h"
#include "ir/ops/movement.h"

namespace liteconv::xla {
namespace {

// A quantized array enters and leaves the graph as its levels.
LeavesByPosition AddInputs(Graph& graph, const Program& program, const ImportOptions& options) {
  const Computation& entry = program.entry();
  const List<Port> inputs = Choose(entry, InputsOf(program), options.inputs, Option::kInputs);
  const List<DType> dtypes = inputs.Map([&](const Port& input) {
    return InContext([&] { return Cat("the input ", Quote(input.name)); },
                     [&] { return ToRealDType(input.TypeIn(entry)); });
  });
  const List<InputSize> sizes = InputSizes(program, inputs, options);
  LeavesByPosition given;
  for (int64_t i = 0; i < inputs.size(); ++i) {
    const Port& input = inputs[i];
    const Grid* grid = input.TypeIn(entry).grid.get();
    Value& value = given.try_emplace(input.position, entry[input.position].shape.leaves.size())
                       .first->second[input.leaf];
    Require(!value, Code::kOptionMismatch, "two inputs are the same array, ", Quote(input.name));
    value = graph.AddInput(input.name,
                           {grid != nullptr ? grid->storage : dtypes[i], sizes[i].declared});
    value = Reshape(value, sizes[i].related);
    if (grid != nullptr) value = FromLevels(value, *grid);
  }
  return given;
}

}  // namespace

Model Import(const Program& program, const ImportOptions& options) {
  const Computation& entry = program.entry();
  const List<Port> outputs = Choose(entry, OutputsOf(program), options.outputs, Option::kOutputs);
  Require(!outputs.empty(), "the function returns nothing");
  Model model;
  Graph& graph = model.AddSignature(std::make_unique<Graph>("serving_default"));
  const LeavesByPosition given = AddInputs(graph, program, options);
  Ints wanted = outputs.Map([](const Port& port) { return port.position; });
  if (options.inputs.empty()) wanted += entry.assertions();
  ImportFailures failures;
  const List<Values> results = Walker(program, failures).Walk(graph, entry, given, wanted);
  AdvisingShapes(model, [&] { failures.RefuseIfAny(); });
  for (int64_t i = 0; i < outputs.size(); ++i) {
    const Value result = results[i][outputs[i].leaf];
    Require(result.operator bool(), Code::kOptionMismatch, Option::kInputs,
            " leaves out a part of a tuple that ", Quote(outputs[i].name), " needs");
    const Grid* grid = outputs[i].TypeIn(entry).grid.get();
    graph.AddOutput(outputs[i].name, grid != nullptr ? ToLevels(result, *grid) : result);
  }
  graph.EraseUnused();
  return model;
}

Values Call(const Program& program, Graph& graph, const Values& arguments) {
  ImportFailures failures;
  Values results =
      Walker(program, failures).Inline(graph, program.entry(), arguments.Map([](Value each) {
        return Values{each};
      }));
  failures.RefuseIfAny();
  return results;
}

ModelOutline Outline(const Program& program) {
  ModelOutline outline{NamesOf(InputsOf(program)), NamesOf(OutputsOf(program))};
  for (const Instruction& instruction : program.entry().instructions) {
    ++outline.ops[instruction.opcode];
    outline.tensors.push_back({instruction.name, instruction.opcode});
  }
  return outline;
}

List<SupportedOp> SupportedHloOps() {
  return OpTable().Supported().Filter(
      [](const SupportedOp& op) { return OpTable().Find(op.name)->traits.is_in_hlo; });
}

std::string_view LimitsOf(std::string_view opcode) {
  const OpRow* row = OpTable().Find(opcode);
  return row != nullptr ? row->limits : "";
}

}  // namespace liteconv::xla
