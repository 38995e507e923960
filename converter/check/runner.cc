#include "converter/check/runner.h"

#include <algorithm>
#include <cmath>

#include "converter/check/litert.h"
#include "converter/check/verify.h"
#include "converter/conversion.h"
#include "converter/tflite/read/reader.h"
#include "ir/base/allowance.h"
#include "ir/evaluate/evaluator.h"
#include "ir/ops/noise.h"
#include "ir/state.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

using Port = tflite::TensorSummary;

Ints PositionsIn(const List<std::string>& all, const List<std::string>& wanted) {
  return wanted.Map([&](const std::string& name) {
    Require(all.Contains(name), "the file and its source do not both have ", Quote(name));
    return all.IndexOf(name);
  });
}

Runs Picked(const Runs& runs, const Ints& positions) {
  return runs.Map([&](const List<Tensor>& run) { return run.Pick(positions); });
}

List<Port> PortsNamed(const List<Port>& ports, const List<std::string>& names) {
  return ports.Pick(PositionsIn(ports.Map([](const Port& port) { return port.name; }), names));
}

Tensor ToStored(const Tensor& given, const Port& port) {
  const DType dtype = ParseDType(port.dtype).value_or(given.dtype());
  if (!port.scale || !IsFloat(given.dtype()) || IsFloat(dtype)) return given;
  return Tensor::Of(dtype, given.sizes(), given.values<float>().Map([&](float real) {
    const double level = std::nearbyint(real / *port.scale) + static_cast<double>(port.zero_point);
    return std::clamp(level, Lowest(dtype), Highest(dtype));
  }));
}

Tensor ToReal(const Tensor& stored, const Port& port) {
  return Tensor::Of(DType::kF32, stored.sizes(), stored.values<double>().Map([&](double level) {
    return *port.scale * (level - static_cast<double>(port.zero_point));
  }));
}

// Gives each run the state that the evaluator has after those before it.
void FeedState(const Graph& graph, const Runs& data, Reference& reference) {
  State state(graph);
  reference.input_names = NamesOf(graph.inputs());
  reference.inputs = data.Map([&](const List<Tensor>& run) {
    List<Tensor> inputs = state.InputsWith(run);
    state.Advance(Evaluate(graph, inputs));
    return inputs;
  });
}

}  // namespace

TfliteRunner::TfliteRunner(Bytes file, std::string litert_library)
    : file_(std::move(file)),
      litert_library_(std::move(litert_library)),
      summary_(tflite::Summarize(file_)) {}

std::string TfliteRunner::engine() const {
  return litert_library_.empty() ? "liteconv's evaluator" : "LiteRT";
}

const tflite::SignatureSummary& TfliteRunner::Signature(const std::string& key) const {
  const auto keys = summary_.signatures.Map([](const auto& signature) { return signature.key; });
  return summary_.signatures[ChooseSignature(keys, key)];
}

const Graph* TfliteRunner::GraphOf(const tflite::SignatureSummary& signature) {
  try {
    if (model_.graphs.empty()) {
      const Allowance::Meter meter;
      Allowance::CountFile("", file_.size());
      model_ = tflite::Import(file_, {.allow_empty = allow_empty_});
    }
  } catch (const Refusal&) {
    if (litert_library_.empty()) throw;
    return nullptr;
  }
  return &model_.GraphOf(model_.signatures[ChooseSignature(model_.keys(), signature.key)]);
}

Difference TfliteRunner::Run(const tflite::SignatureSummary& signature, Reference reference) {
  const List<Port> inputs = PortsNamed(signature.inputs, reference.input_names);
  const List<Port> outputs = PortsNamed(signature.outputs, reference.output_names);
  for (List<Tensor>& run : reference.inputs) {
    for (int64_t i = 0; i < run.size(); ++i) run[i] = ToStored(run[i], inputs[i]);
  }

  // A file does not say whether its free sizes may be 0.
  const auto is_empty = [](const Tensor& input) { return input.count() == 0; };
  if (allow_empty_.empty() &&
      reference.inputs.Any([&](const auto& run) { return run.Any(is_empty); })) {
    allow_empty_ = {"*"};
    model_ = Model();
  }
  Runs actual;
  List<Tolerance> own(outputs.size());
  if (const Graph* graph = GraphOf(signature)) {
    const Ints order = PositionsIn(NamesOf(DataPorts(graph->outputs())), reference.output_names);
    own = TolerancesOf(*graph).Pick(DataPositions(graph->outputs())).Pick(order);
    // How the runtime rounds the inputs of hybrid kernels is not in the graph.
    for (Tolerance& each : own) {
      if (model_.source_kernels.hybrid) each = each.Or(ToleranceOf(QuantizeMode::kDynamic));
    }
    const Runs fed = Picked(
        reference.inputs, PositionsIn(reference.input_names, NamesOf(DataPorts(graph->inputs()))));
    if (litert_library_.empty()) actual = Picked(EvaluateAll(*graph, fed), order);
    Require(litert_library_.empty() || RandomNodesOf(*graph).empty(), Code::kOptionMismatch,
            "the runtime's random numbers cannot be held equal",
            Advice("leave out ", Option::kLiteRtLibrary));
    if (!litert_library_.empty() && model_.has_explicit_state) FeedState(*graph, fed, reference);
  }
  if (!litert_library_.empty())
    actual = RunOnLiteRt(litert_library_, file_, signature.key, reference);

  for (const int64_t k : Range(outputs.size())) {
    if (outputs[k].scale && !IsFloat(actual[0][k].dtype())) {
      const bool is_real = IsFloat(reference.outputs[0][k].dtype());
      own[k] = {.step = is_real ? *outputs[k].scale : 1};
      for (List<Tensor>& run : actual) run[k] = is_real ? ToReal(run[k], outputs[k]) : run[k];
    }
    reference.tolerances[k] = reference.tolerances[k].Or(own[k]);
  }
  return reference.DifferenceOf(actual);
}

}  // namespace liteconv
