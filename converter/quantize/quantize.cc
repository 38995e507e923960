#include "converter/quantize/quantize.h"

#include <set>

#include "converter/quantize/calibration.h"
#include "converter/quantize/choice.h"
#include "converter/quantize/gpu_ranges.h"
#include "converter/quantize/notes.h"
#include "converter/quantize/sensitivity.h"
#include "converter/support/paths.h"
#include "ir/ops/contraction.h"
#include "ir/ops/quantization.h"
#include "ir/ops/stored.h"
#include "ir/state.h"
#include "ir/types/axes.h"
#include "passes/kernels/cpu_tail.h"
#include "passes/pipeline.h"
#include "passes/quantize/fold.h"
#include "passes/quantize/preparation.h"
#include "passes/quantize/weights_only.h"

namespace liteconv {
namespace {

using enum QuantizeMode;

bool Matches(const std::string& glob, const Node& node) { return MatchesGlob(glob, node.name()); }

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

Samples ReadSamples(const Graph& graph, const std::string& path, Files& files,
                    List<Diagnostic>& notes) {
  if (path.empty()) return {};
  const Setting subject{Option::kCalibration, path};
  const Calibration read = InContext([&] { return Message(subject); },
                                     [&] { return ReadCalibration(graph, path, files); });
  notes += read.notes;
  return InSequence(graph, read.runs);
}

Samples ReadPassages(const Proxy& proxy, const std::string& path, Files& files) {
  if (path.empty()) return {};
  const Setting subject{Option::kCalibration, path};
  const List<Tensor> passages = InContext([&] { return Message(subject); },
                                          [&] { return proxy.passages_of(files.Read(path)); });
  return Range(passages.size()).Map([&](int64_t i) { return Sample{i, {passages[i]}}; });
}

// Whether a gather reads what is also a dense layer's weights, in the same graph or another.
// Exporters may store such a table twice, so a glance at its values decides.
bool HasTiedTable(const Model& model) {
  constexpr int64_t kGlance = 64;
  std::set<std::pair<Ints, std::string>> tables;
  std::set<std::pair<Ints, std::string>> matrices;
  for (const auto& graph : model.graphs) {
    for (const Node* node : graph->InOrder()) {
      const bool is_layer = node->Is(ops::kFullyConnected);
      const Tensor* weights =
          is_layer || PicksRows(*node) ? node->operand(is_layer ? 1 : 0).constant() : nullptr;
      if (weights == nullptr || weights->count() < kFewestQuantized) continue;
      (is_layer ? matrices : tables)
          .emplace(weights->sizes(), weights->Head(kGlance).bytes().text());
    }
  }
  return std::ranges::any_of(tables, [&](const auto& table) { return matrices.contains(table); });
}

// Quantizes a graph after training, and sets `integers` to what folding the result needs.
List<Diagnostic> QuantizeAfterTraining(std::unique_ptr<Graph>& graph, const std::string& subject,
                                       const Samples& samples, const QuantizeOptions& options,
                                       IntegerOptions& integers, const PassOptions& passes,
                                       Workbench& workbench) {
  const Precision precision = StartingPrecision(options.mode, integers, workbench.is_proxy());
  if (HasIntegerActivations(precision)) PrepareForIntegers(*graph, integers, passes);
  const Candidate best = BestCandidate(
      workbench, {graph->Clone(), integers, {.precision = precision}}, samples, options);
  Quantized quantized = workbench.Quantize(best);

  List<Diagnostic> notes;
  if (samples.empty()) {
    notes.push_back(NoteOnWeights(subject, *best.graph, *quantized.graph));
  } else {
    // Within a budget, no one has to know which layers to spare. In a language model it is all.
    const bool blames = !options.max_error && !workbench.is_proxy();
    const auto blamed = blames ? WorstStages(workbench, best) : List<std::string>();
    notes.push_back(NoteOnError(subject, best.error, blamed));
    if (options.observe_layer && !workbench.is_proxy()) {
      std::ranges::for_each(ErrorsByLayer(workbench, best, quantized.plan.main),
                            options.observe_layer);
    }
  }
  if (options.mode == kAuto || options.mode == kInt4 || options.max_error ||
      best.recipe.precision != precision) {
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

List<Diagnostic> AdaptSourceBlocks(Model& model, const PassOptions& passes) {
  AdaptedBlocks adapted;
  const auto has_blocks = [](const Graph* graph) {
    for (int64_t id = 0; id < graph->id_limit(); ++id) {
      const Node& node = graph->node(id);
      if (node.Is(ops::kDequantize) && HasBlocks(node.result())) return true;
    }
    return false;
  };
  for (const auto& graph : model.graphs) {
    const List<Graph*> affected = WithSubgraphs(*graph).Filter(has_blocks);
    for (Graph* each : affected) AdaptBlocks(*each, passes.platform, adapted);
    if (!affected.empty()) RunPasses(*graph, {"legalize"}, passes);
  }
  return NotesOnBlocks(adapted, passes.will_quantize);
}

IntegerOptions RequestedIntegers(const Model& model, const QuantizeOptions& options,
                                 const Platform& platform, bool is_language_model) {
  const QuantizeMode mode = options.mode;
  Require(!is_language_model || (mode != kInt8 && mode != kInt16x8 && !options.io_type),
          Code::kOptionMismatch,
          "a language model's activations have outliers that no fixed range "
          "holds",
          Advice("use ", Option::kQuantize, " dynamic, int4 or auto, without ", Option::kIoType));
  const bool is_hybrid = mode == kDynamic || mode == kInt4 || model.source_kernels.hybrid;
  // Otherwise a table has its scales in a second one, which older runtimes read too.
  const bool needs_lookups = mode == kInt4 || is_language_model || model.source_kernels.hybrid ||
                             (mode == kDynamic && HasTiedTable(model));
  return {.activations = mode == kInt16x8 || model.source_kernels.int16 ? DType::kI16 : DType::kI8,
          .hybrid = is_hybrid && platform.Has(Feature::kHybrid),
          .looks_up_rows = needs_lookups && platform.Has(Feature::kRowLookups),
          .keep_float =
              [&](const Node& node) {
                return options.keep_float.Any(
                    [&](const std::string& glob) { return Matches(glob, node); });
              },
          .platform = platform};
}

// Each signature finds its own ranges, so a variable that several share stays float.
IntegerPorts PortsOf(const Model& model, const QuantizeOptions& options, IntegerPorts ports) {
  ports.others = options.io_type;
  std::set<std::string> seen;
  for (const auto& graph : model.graphs) {
    for (const Variable& variable : graph->variables()) {
      if (!seen.insert(variable.name).second)
        ports.inputs[variable.name] = ports.outputs[variable.name] = std::nullopt;
    }
  }
  return ports;
}

List<Diagnostic> FoldWithSubgraphs(Graph& graph, IntegerOptions integers,
                                   const PassOptions& passes) {
  // Folding may legalize a graph again, with its subgraphs, so those are folded after it.
  List<Diagnostic> notes = NotesOnFloatOps(FoldQuantization(graph, integers, passes));
  integers.ports = {};
  for (Graph* subgraph : SubgraphsOf(graph)) {
    notes = notes + NotesOnFloatOps(FoldQuantization(*subgraph, integers, passes));
  }
  if (UsesQuantizedTypes(graph)) VerifyAfter("quantize", graph);
  return notes;
}

}  // namespace

void ValidateQuantizeOptions(const QuantizeOptions& options, const Platform& platform) {
  using enum Option;
  const auto require = [](bool holds, const auto&... parts) {
    Require(holds, Code::kInvalidOption, parts...);
  };
  const bool has_samples = !options.CalibrationFiles().empty();
  require(!NeedsSamples(options.mode) || has_samples, kQuantize, " int8, int16x8 and auto need ",
          Setting{kCalibration, "SAMPLES.npz"}, ", with typical inputs",
          Advice("a folder of images serves too, and a language model takes a text, with auto"));
  require(options.mode != kNone || !has_samples || platform.target == Target::kGpu, kCalibration,
          " needs ", kQuantize, " or ", Setting{kTarget, "gpu"});
  require(options.mode != kAuto || options.max_error, Setting{kQuantize, "auto"}, " needs ",
          Setting{kMaxError, "5%"}, ", or whatever error you can bear");
  if (options.max_error) {
    require(options.mode != kNone && has_samples, kMaxError, " needs ", kQuantize, " and ",
            kCalibration);
    require(*options.max_error > 0, kMaxError, " has to be above 0");
  }
  require(options.mode != kInt4 || platform.Has(Feature::kBlockWeights), Setting{kQuantize, "int4"},
          " needs the CPU or the GPU, and runtime ", kBlockRelease, " or later");
  if (const std::optional<int64_t> size = options.block_size) {
    require(options.mode == kInt4 || options.mode == kAuto, kBlockSize, " needs ", kQuantize,
            " int4 or auto");
    require(*size > 0 && *size % kBlockUnit == 0, kBlockSize, " has to be a multiple of ",
            kBlockUnit);
  }
  if (!options.io_type) return;
  require(options.mode != kFloat16 && options.mode != kDynamic && options.mode != kInt4, kIoType,
          " needs ", kQuantize, " int8, int16x8 or auto");
  require((options.mode == kInt16x8) == (options.io_type == DType::kI16), kIoType,
          " is int16 with ", Setting{kQuantize, "int16x8"}, ", and int8 or uint8 otherwise");
}

List<Diagnostic> QuantizeModel(Model& model, const QuantizeOptions& options,
                               const PassOptions& passes, Files& files, const Proxy* proxy,
                               const IntegerPorts& named) {
  for (const std::string& glob : options.keep_float) RequireMatch(glob, model);
  for (const auto& [key, path] : options.signature_calibration) {
    const Setting given{Option::kCalibration, Cat(key, '=', path)};
    Require(proxy == nullptr, Code::kOptionMismatch, given,
            " names a signature, but one text serves a whole language model");
    Require(model.keys().Contains(key), Code::kOptionMismatch, given, " names no signature",
            Advice("there is ", Join(model.keys().Map(Quote), " and ")));
  }
  List<Diagnostic> notes = AdaptSourceBlocks(model, passes);
  IntegerOptions requested = RequestedIntegers(model, options, passes.platform, proxy != nullptr);
  const IntegerPorts ports = PortsOf(model, options, named);
  WeightRounder rounder({options.block_size.value_or(kBlockUnit), /*streams=*/proxy != nullptr});
  if (proxy != nullptr && options.mode != kNone) {
    std::unique_ptr<Graph> quantized = proxy->graph->Clone();
    Workbench workbench(options, rounder, /*is_proxy=*/true);
    notes += QuantizeAfterTraining(quantized, "", ReadPassages(*proxy, options.calibration, files),
                                   options, requested, passes, workbench);
    TakeOverWeights(model, *proxy->graph, *quantized);
  }
  for (std::unique_ptr<Graph>& graph : model.graphs) {
    // There are no samples of what a tail reads, and it has no layers worth quantizing.
    const bool is_tail = passes.platform.cpu_tail && IsCpuTail(graph->name());
    // Nor has a signature that only resets or reports the state.
    const bool is_aside = model.graphs.size() > 1 && DataPorts(graph->inputs()).empty();
    const bool is_done = proxy != nullptr || is_tail || is_aside;
    const Samples samples =
        is_done ? Samples()
                : ReadSamples(*graph, CalibrationOf(model, *graph, options), files, notes);
    if (passes.platform.target == Target::kGpu) {
      notes += WarningsOfGpuRanges(*graph, samples);
    }
    IntegerOptions integers = requested;
    if (!is_aside) integers.ports = ports;
    if (options.mode != kNone && !is_done) {
      const std::string subject =
          model.graphs.size() > 1 ? Cat("for signature ", Quote(graph->name()), ", ") : "";
      Workbench workbench(options, rounder, /*is_proxy=*/false);
      notes += QuantizeAfterTraining(graph, subject, samples, options, integers, passes, workbench);
    }
    notes = notes + FoldWithSubgraphs(*graph, integers, passes);
    if (passes.after_pass) passes.after_pass("quantize", *graph);
  }
  return notes;
}

}  // namespace liteconv
