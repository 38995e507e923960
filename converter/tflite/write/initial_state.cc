#include "converter/tflite/write/initial_state.h"

#include "converter/tflite/metadata_names.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/ops/stored.h"
#include "ir/types/quantization.h"

namespace liteconv::tflite {
namespace {

Type StoredTypeOf(const Variable& variable, const Model& model) {
  Types types;
  for (const auto& graph : model.graphs) {
    for (const Node* port : graph->inputs() + graph->outputs()) {
      if (port->name() != variable.name) continue;
      types.push_back(port->Is(ops::kInput) ? port->type() : port->operand(0).type());
      Require(types.back() == types[0], Code::kOptionMismatch, "the variable ",
              Quote(variable.name), " would be stored as ", types[0], " and as ", types.back(),
              Advice("leave out ", Option::kIoType, ", or keep a quantized file's form of state"));
    }
  }
  return types.empty() ? variable.initial.type() : types[0];
}

Value AsType(Value initial, const Type& type) {
  if (!type.is_quantized()) return initial;
  const DType held = type.Held().dtype;
  if (initial.dtype() != held) {
    const Value zero_point =
        DimScalar(initial.graph(), DType::kI32, type.quantization->zero_points[0]);
    initial = Quantize(initial, Scalar(initial, type.quantization->scales[0]), zero_point, held,
                       LevelsOf(held));
    RequireConstant(initial, "initial value");
  }
  return Stored(initial, type.quantization);
}

}  // namespace

std::unique_ptr<Graph> InitialState(const Model& model) {
  auto graph = std::make_unique<Graph>("initial_state");
  for (const Variable& variable : model.variables()) {
    Tensor values = variable.initial;
    // A large tensor of one value is then filled by the runtime, and takes no room in the file.
    if (values.count() > 0 && values.Splat()) {
      values = values.Head(1).Reshaped(Ints(values.rank(), 1)).Broadcast(values.sizes());
    }
    graph->AddOutput(variable.name,
                     AsType(Constant(*graph, values), StoredTypeOf(variable, model)));
    graph->SetVariable(variable);
  }
  return graph;
}

List<MetadataEntry> AsMetadata(const Graph& initial_state) {
  return initial_state.outputs().Map([](const Node* output) {
    const Value value = output->operand(0);
    const Tensor& values = *(value.constant() ? value : value.node().operand(0)).constant();
    return MetadataEntry{Cat(kInitialStatePrefix, output->name()),
                         (values.Splat() ? values.Head(1) : values).bytes()};
  });
}

}  // namespace liteconv::tflite
