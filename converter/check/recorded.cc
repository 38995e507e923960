#include "converter/check/recorded.h"

#include "converter/numpy/samples.h"
#include "converter/quantize/calibration.h"
#include "converter/support/parallel.h"
#include "ir/execute/executor.h"
#include "ir/ops/noise.h"
#include "ir/state.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

const Tensor* ArrayFor(const List<NamedTensor>& arrays, const std::string& name) {
  for (const NamedTensor& array : arrays) {
    if (array.name == name || arrays.size() == 1) return &array.tensor;
  }
  return nullptr;
}

// A dynamic first axis need not be a batch, so an array that fits as it is must not be cut in rows.
Type FittedTo(const Tensor* array, const Type& type) {
  if (array == nullptr || array->count() == 0) return type;
  const Type whole{type.dtype, ToDims(array->sizes())};
  return AreCompatible(type, whole) ? whole : type;
}

Type TypeFor(const List<NamedTensor>& arrays, const tflite::TensorSummary& port) {
  const std::optional<DType> dtype = ParseDType(port.dtype);
  Require(dtype.has_value(), Quote(port.name), " is ", port.dtype, ", which liteconv cannot hold");
  const Tensor* array = ArrayFor(arrays, port.name);
  const bool is_real = port.scale && array != nullptr && IsFloat(array->dtype());
  const Dims shape =
      port.shape.Map([](int64_t size) { return size < 0 ? Dim::Symbol("N") : Dim(size); });
  return FittedTo(array, {is_real ? DType::kF32 : *dtype, shape});
}

Tensor Stack(const List<Tensor>& tensors, const std::string& name) {
  std::string bytes;
  for (const Tensor& tensor : tensors) {
    Require(tensor.sizes() == tensors[0].sizes(), "the shape of output ", Quote(name),
            " differs between samples; run them one at a time");
    bytes += tensor.bytes().text();
  }
  return {tensors[0].dtype(), Ints{tensors.size()} + tensors[0].sizes(),
          Bytes::Own(std::move(bytes))};
}

}  // namespace

int64_t RunOnFile(const Graph& graph, Files& files, const std::string& samples,
                  const std::string& destination) {
  bool is_stacked = false;
  const auto read = [&] {
    const List<NamedTensor> arrays = ReadArrays(files.Read(samples));
    Graph ports("");
    for (const Node* input : DataPorts(graph.inputs())) {
      const Tensor* array = ArrayFor(arrays, input->name());
      ports.AddInput(input->name(), FittedTo(array, input->type()));
      is_stacked = is_stacked || (array != nullptr && array->rank() > input->type().rank());
    }
    return ToSamples(arrays, ports.inputs(), false);
  };
  const Runs inputs = InContext([&] { return Setting{Option::kSamples, samples}; }, read);
  Runs runs(inputs.size());
  Executor executor;
  State state(graph);
  const auto run = [&](int64_t i) {
    const FreshNoise noise(i);
    runs[i] = executor.Run(graph, state.InputsWith(inputs[i]));
    state.Advance(runs[i]);
  };
  if (graph.variables().empty()) {
    ParallelFor(runs.size(), run);
  } else {
    for (int64_t i = 0; i < runs.size(); ++i) run(i);
  }
  files.Write(
      destination, ToNpz(DataPositions(graph.outputs()).Map([&](int64_t k) {
        const std::string& name = graph.outputs()[k]->name();
        const List<Tensor> column = runs.Map([k](const List<Tensor>& each) { return each[k]; });
        return NamedTensor{name, is_stacked || runs.size() > 1 ? Stack(column, name) : column[0]};
      })));
  return runs.size();
}

void RecordOneRun(const Graph& graph, Files& files, const std::string& samples,
                  const std::string& destination) {
  const auto read = [&] { return ReadCalibration(graph, samples, files, 1).runs.Sub(0, 1); };
  const Reference run =
      RecordReference(graph, samples.empty() ? Runs()
                                             : InContext(
                                                   [&] {
                                                     return Setting{Option::kSamples, samples};
                                                   },
                                                   read));
  const List<std::string> names = run.input_names + run.output_names;
  const List<Tensor> tensors = run.inputs[0] + run.outputs[0];
  List<NamedTensor> arrays;
  for (int64_t i = 0; i < names.size(); ++i) {
    const int64_t first = names.IndexOf(names[i]);
    if (first == i) arrays.push_back({names[i], tensors[i]});
    Require(tensors[first].bytes().text() == tensors[i].bytes().text(),
            "an input and an output are both called ", Quote(names[i]),
            ", so one file cannot hold both");
  }
  files.Write(destination, ToNpz(arrays));
}

void RunOnTokens(const Graph& scorer, const Tensor& tokens, Files& files,
                 const std::string& destination) {
  const Tensor batch = tokens.Reshaped({1, tokens.count()});
  files.Write(destination,
              ToNpz({{"tokens", batch}, {"logits", Executor().Run(scorer, {batch})[0]}}));
}

Reference ReadReference(const Bytes& file, tflite::SignatureSummary signature, const Graph* graph) {
  for (auto* ports : {&signature.inputs, &signature.outputs}) {
    *ports = ports->Filter([&](const tflite::TensorSummary& port) {
      return graph == nullptr || graph->FindVariable(port.name) == nullptr;
    });
  }
  const List<NamedTensor> arrays = ReadArrays(file);
  Graph ports("");
  Graph results("");
  for (const tflite::TensorSummary& input : signature.inputs)
    ports.AddInput(input.name, TypeFor(arrays, input));
  for (const tflite::TensorSummary& output : signature.outputs)
    results.AddOutput(output.name, results.AddInput(output.name, TypeFor(arrays, output)));
  const Runs runs = ToSamples(arrays, ports.inputs() + results.outputs(), false);
  const int64_t split = signature.inputs.size();
  return {runs.Map([&](const List<Tensor>& run) { return run.Sub(0, split); }),
          runs.Map([&](const List<Tensor>& run) { return run.Sub(split); }),
          NamesOf(ports.inputs()), NamesOf(results.outputs())};
}

}  // namespace liteconv
