#include "converter/quantize/quantize.h"

#include <fnmatch.h>

#include "converter/numpy/samples.h"
#include "converter/quantize/budget.h"
#include "converter/quantize/gpu_ranges.h"
#include "converter/quantize/notes.h"
#include "converter/quantize/refinement.h"
#include "converter/quantize/sensitivity.h"
#include "ir/ops/stored.h"
#include "ir/types/axes.h"
#include "passes/kernels/cpu_tail.h"
#include "passes/pipeline.h"
#include "passes/quantize/fold.h"
#include "passes/quantize/preparation.h"

namespace liteconv {
namespace {

using enum QuantizeMode;

bool NeedsSamples(QuantizeMode mode) { return mode == kInt8 || mode == kInt16x8 || mode == kAuto; }

bool Matches(const std::string& glob, const Node& node) {
  return fnmatch(glob.c_str(), node.name().c_str(), 0) == 0;
}

void RequireMatch(const std::string& glob, const Model& model) {
  List<std::string> names;
  for (const auto& graph : model.graphs) {
    for (const Graph* each : WithSubgraphs(*graph)) {
      for (const Node* node : each->InOrder()) {
        if (node->operands().empty()) continue;
        if (Matches(glob, *node)) return;
        names.push_back(node->name());
      }
    }
  }
  Refuse(Code::kOptionMismatch, Setting{Option::kKeepFloat, Quote(glob)},
         " matches no node; a layer is named after the last node fused into it, as ",
         Setting{Option::kPrintAfter, "legalize"}, " shows", Suggestion(glob, names));
}

// The file for a graph, which several signatures may share.
std::string CalibrationOf(const Model& model, const Graph& graph, const QuantizeOptions& options) {
  for (const Signature& signature : model.signatures) {
    if (&model.GraphOf(signature) == &graph &&
        options.signature_calibration.contains(signature.key))
      return options.CalibrationOf(signature.key);
  }
  Require(!options.calibration.empty() || (!NeedsSamples(options.mode) && !options.max_error),
          Code::kOptionMismatch, "there are no samples for signature ", Quote(graph.name()),
          Advice("add ", Setting{Option::kCalibration, graph.name() + "=SAMPLES.npz"},
                 ", or leave it out with ", Option::kSignature));
  return options.calibration;
}

Samples ReadSamples(const Graph& graph, const std::string& path, Files& files) {
  if (path.empty()) return {};
  const Setting subject{Option::kCalibration, path};
  const List<List<Tensor>> inputs =
      InContext([&] { return Message(subject); },
                [&] { return ToSamples(ReadArrays(files.Read(path)), graph.inputs(), true); });
  return Range(inputs.size()).Map([&](int64_t i) { return Sample{i, inputs[i]}; });
}

Precision PrecisionOf(QuantizeMode mode, const IntegerOptions& integers) {
  if (mode == kFloat16) return Precision::kFloat16;
  // The GPU computes in float, so rounded activations would cost accuracy and gain nothing.
  const bool is_for_gpu = integers.platform.target == Target::kGpu && !integers.io_type;
  if (mode == kDynamic || (mode == kAuto && is_for_gpu)) return Precision::kDynamic;
  return integers.activations == DType::kI16 ? Precision::kInt16x8 : Precision::kInt8;
}

// Replaces a float graph by its quantized form, and sets `integers` to what folding that needs.
List<Diagnostic> QuantizeAfterTraining(std::unique_ptr<Graph>& graph, const std::string& subject,
                                       const Samples& samples, const QuantizeOptions& options,
                                       IntegerOptions& integers, const PassOptions& passes) {
  const Precision precision = PrecisionOf(options.mode, integers);
  if (HasIntegerActivations(precision)) PrepareForIntegers(*graph, integers, passes);
  Workbench workbench(options);
  Candidate best = Refined(workbench, {graph->Clone(), integers, {.precision = precision}}, samples,
                           options.max_error.has_value());
  if (options.max_error) {
    best = WithinBudget(workbench, best, *options.max_error,
                        options.mode == kAuto ? Thrift::kLatency : Thrift::kStages);
  }
  Quantized quantized = workbench.Quantize(best);

  List<Diagnostic> notes;
  if (samples.empty()) {
    notes.push_back(NoteOnWeights(subject, *best.graph, *quantized.graph));
  } else {
    // Within a budget, no one has to know which layers to spare.
    const auto blamed = options.max_error ? List<std::string>() : WorstStages(workbench, best);
    notes.push_back(NoteOnError(subject, best.error, blamed));
  }
  if (options.mode == kAuto || options.max_error || best.recipe.precision != precision) {
    notes.push_back(NoteOnPrecisions(subject, *best.graph, quantized));
  }
  notes +=
      FindRangeDisparities(*best.graph, *best.statistics, quantized.plan).Map(WarningOfDisparity);
  integers = best.options;
  integers.hybrid = integers.hybrid || !quantized.hybrid_layers.empty();
  for (const auto& [id, reason] : quantized.plan.main.why_float) {
    integers.why_float.try_emplace(best.graph->node(id).name(), reason);
  }
  for (const auto& [id, raised] : best.recipe.exceptions) {
    integers.why_float[best.graph->node(id).name()] = "";
  }
  graph = std::move(quantized.graph);
  return notes;
}

List<Diagnostic> FoldWithSubgraphs(Graph& graph, IntegerOptions integers,
                                   const PassOptions& passes) {
  // Folding may legalize a graph again, with its subgraphs, so those are folded after it.
  List<Diagnostic> notes = NotesOnFloatOps(FoldQuantization(graph, integers, passes));
  integers.io_type = std::nullopt;
  for (Graph* subgraph : SubgraphsOf(graph)) {
    notes = notes + NotesOnFloatOps(FoldQuantization(*subgraph, integers, passes));
  }
  if (UsesQuantizedTypes(graph)) VerifyAfter("quantize", graph);
  return notes;
}

}  // namespace

void ValidateQuantizeOptions(const QuantizeOptions& options, Target target) {
  using enum Option;
  const auto require = [](bool holds, const auto&... parts) {
    Require(holds, Code::kInvalidOption, parts...);
  };
  const bool has_samples = !options.CalibrationFiles().empty();
  require(!NeedsSamples(options.mode) || has_samples, kQuantize, " int8, int16x8 and auto need ",
          Setting{kCalibration, "SAMPLES.npz"}, ", with typical inputs");
  require(options.mode != kNone || !has_samples || target == Target::kGpu, kCalibration, " needs ",
          kQuantize, " or ", Setting{kTarget, "gpu"});
  require(options.mode != kAuto || options.max_error, Setting{kQuantize, "auto"}, " needs ",
          Setting{kMaxError, "5%"}, ", or whatever error you can bear");
  if (options.max_error) {
    require(options.mode != kNone && has_samples, kMaxError, " needs ", kQuantize, " and ",
            kCalibration);
    require(*options.max_error > 0, kMaxError, " has to be above 0");
  }
  if (!options.io_type) return;
  require(options.mode != kFloat16 && options.mode != kDynamic, kIoType, " needs ", kQuantize,
          " int8, int16x8 or auto");
  require((options.mode == kInt16x8) == (options.io_type == DType::kI16), kIoType,
          " is int16 with ", Setting{kQuantize, "int16x8"}, ", and int8 or uint8 otherwise");
}

List<Diagnostic> QuantizeModel(Model& model, const QuantizeOptions& options,
                               const PassOptions& passes, Files& files) {
  for (const std::string& glob : options.keep_float) RequireMatch(glob, model);
  for (const auto& [key, path] : options.signature_calibration) {
    Require(model.keys().Contains(key), Code::kOptionMismatch,
            Setting{Option::kCalibration, Cat(key, '=', path)}, " names no signature",
            Advice("there is ", Join(model.keys().Map(Quote), " and ")));
  }
  const IntegerOptions requested{
      .activations =
          options.mode == kInt16x8 || model.source_kernels.int16 ? DType::kI16 : DType::kI8,
      .io_type = options.io_type,
      .hybrid = (options.mode == kDynamic || model.source_kernels.hybrid) &&
                passes.platform.Has(Feature::kHybrid),
      .keep_float =
          [&](const Node& node) {
            return options.keep_float.Any(
                [&](const std::string& glob) { return Matches(glob, node); });
          },
      .platform = passes.platform};
  List<Diagnostic> notes;
  for (std::unique_ptr<Graph>& graph : model.graphs) {
    // There are no samples of what a tail reads, and it has no layers worth quantizing.
    const bool is_tail = passes.platform.cpu_tail && IsCpuTail(graph->name());
    const Samples samples =
        is_tail ? Samples() : ReadSamples(*graph, CalibrationOf(model, *graph, options), files);
    if (passes.platform.target == Target::kGpu) {
      notes += WarningsOfGpuRanges(*graph, samples);
    }
    IntegerOptions integers = requested;
    if (options.mode != kNone && !is_tail) {
      const std::string subject =
          model.graphs.size() > 1 ? Cat("for signature ", Quote(graph->name()), ", ") : "";
      notes += QuantizeAfterTraining(graph, subject, samples, options, integers, passes);
    }
    notes = notes + FoldWithSubgraphs(*graph, integers, passes);
    if (passes.after_pass) passes.after_pass("quantize", *graph);
  }
  return notes;
}

}  // namespace liteconv
