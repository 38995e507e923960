#include "converter/conversion.h"

#include <set>

#include "converter/camera/camera.h"
#include "converter/cpu_tail.h"
#include "converter/formats.h"
#include "converter/interface_types.h"
#include "converter/noise_notes.h"
#include "converter/quantize/quantize.h"
#include "converter/source/import_notes.h"
#include "converter/source/input_shapes.h"
#include "converter/source/shape_advice.h"
#include "converter/state_notes.h"
#include "converter/support/progress.h"
#include "converter/tflite/write/tensor_table.h"
#include "converter/tflite/write/writer.h"
#include "ir/builders/complex.h"
#include "ir/state.h"
#include "ir/text_form/printer.h"
#include "passes/divisions.h"
#include "passes/dynamic_products.h"
#include "passes/float32.h"
#include "passes/pipeline.h"
#include "passes/quantize/grid.h"
#include "passes/quantize/unfold.h"

namespace liteconv {
namespace {

void ScaleInputs(Graph& graph, const List<InputScale>& scales, DType dtype) {
  const List<Node*> inputs = DataPorts(graph.inputs());
  Require(scales.size() == inputs.size(), Code::kOptionMismatch, "there are ", scales.size(),
          " means and deviations for ", inputs.size(), " inputs; give one for each");
  for (int64_t i = 0; i < scales.size(); ++i) {
    const Value input = inputs[i]->result();
    Require(input.dtype() == DType::kF32, Code::kOptionMismatch, "input ",
            Quote(input.node().name()), " is ", input.dtype(),
            ", so it takes no mean or deviation");
    const auto uses = List<Use>::From(input.uses());
    graph.set_origin(input.node().name());
    const Grid grid{dtype, scales[i].scale, scales[i].zero_point};
    const Value rounded = grid.In(DType::kI8).FakeQuant(input);
    for (const Use use : uses) graph.SetOperand(*use.user, use.operand, rounded);
  }
}

void PrintIfWanted(const ConvertOptions& options, std::string_view pass, const Graph& graph) {
  const List<std::string>& wanted = options.print_after;
  if (options.log == nullptr || !(wanted.Contains(std::string(pass)) || wanted.Contains("all")))
    return;
  *options.log << "// after " << pass << '\n' << Print(graph, {.most_elements = 16});
}

std::unique_ptr<huggingface::Folder> OpenLanguageModel(const List<KeyedSource>& sources,
                                                       const ConvertOptions& options) {
  const auto& [key, source] = sources[0];
  if (source.format != Format::kHuggingFace || !key.empty()) return nullptr;
  RequireOptionsApply(source.format, options.import);
  const QuantizeMode mode = options.quantize.mode;
  const bool for_integers = mode != QuantizeMode::kNone && mode != QuantizeMode::kFloat16;
  return std::make_unique<huggingface::Folder>(source, options.import, for_integers);
}

QuantizeOptions WithFloatProbabilities(const Model& model, const ConvertOptions& options,
                                       IntegerPorts ports) {
  QuantizeOptions quantize = options.quantize;
  ports.others = quantize.io_type;
  const Graph& graph = *model.graphs[0];
  const auto is_added = [](const Node* node) { return node->name() == kAddedActivation; };
  if (NeedsSamples(quantize.mode) && graph.InOrder().Any(is_added) &&
      !ports.TypeOf(*graph.outputs()[0])) {
    quantize.keep_float.emplace_back(kAddedActivation);
  }
  return quantize;
}

}  // namespace

PassOptions ToPassOptions(const ConvertOptions& options) {
  return {.disabled_rules = options.disabled_rules,
          .channels_last = options.channels_last,
          .platform = options.platform,
          .will_quantize = options.quantize.mode != QuantizeMode::kNone};
}

Conversion::Conversion(const List<KeyedSource>& sources, const ConvertOptions& options)
    : files_(sources[0].source.files),
      options_(options),
      explanation_(options),
      passes_(ToPassOptions(options)),
      language_model_(OpenLanguageModel(sources, options)),
      model_(language_model_ ? language_model_->Import() : ImportModels(sources, options.import)) {
  if (language_model_) passes_.disabled_rules += huggingface::Folder::UnwantedRules();
  passes_.after_pass = std::bind_front(PrintIfWanted, std::cref(options));
  explanation_.Watch(passes_);
  RequireFreeSizes(model_, options.import.allow_empty);
  if (options.state) model_.has_explicit_state = options.state == StateForm::kExplicit;
  notes_ = TakeImportNotes() + NotesOnNoise(model_) + NotesOnState(model_);
  // Micro has no half-precision weights, and quantization starts from plain ones.
  const bool keep_halves = options.platform.target != Target::kMicro && !passes_.will_quantize;
  const bool has_text_form =
      sources.Any([](const KeyedSource& each) { return each.source.format == Format::kTextForm; });
  std::set<DType> replaced;
  for (const auto& graph : model_.graphs) {
    if (has_text_form) UnfoldQuantizedTypes(*graph);
    RequireNoComplex(*graph);
    VerifyVariables(*graph);
    for (const DType dtype : ComputeInFloat32(*graph, keep_halves)) replaced.insert(dtype);
    GuardIntegerDivisions(*graph);
    if (options.input_scales.empty()) continue;
    ScaleInputs(*graph, options.input_scales, options.quantize.io_type.value_or(DType::kI8));
  }
  // To tell what a detector's numbers mean, it is run.
  if (options.camera.task || !options.camera.labels.empty()) meter_.reset();
  notes_ += PrepareForCamera(model_, options, files_);
  ports_ = ChangeInterfaceTypes(model_, options);
  if (options.platform.cpu_tail)
    AdvisingShapes(model_, [&] { notes_ += SplitOffCpuTails(model_); });
  if (replaced.empty()) return;
  notes_.push_back(
      Diagnostic::Of({Code::kComputedInFloat32, "the source's ", Join(replaced, " and "),
                      " arithmetic is done in f32; inputs and outputs keep their types"}));
}

void Conversion::UnfoldQuantizedTypes(Graph& graph) {
  const Unfolded unfolded = UnfoldQuantization(graph);
  model_.source_kernels.int16 |= unfolded.had_int16_activations;
  model_.source_kernels.hybrid |= unfolded.had_hybrid_layers;
  widened_ = widened_ + unfolded.widened;
  lacks_scales_ |= unfolded.lacked_scales;
}

void Conversion::Run(const List<std::string>& passes) {
  Progress progress("optimising", model_.graphs.size() * passes.size());
  PassOptions counting = passes_;
  counting.after_pass = [&](std::string_view pass, const Graph& graph) {
    passes_.after_pass(pass, graph);
    progress.Advance();
  };
  AdvisingShapes(model_, [&] {
    for (const auto& graph : model_.graphs) {
      passes_.after_pass("import", *graph);
      RunPasses(*graph, passes, counting);
    }
  });
}

void Conversion::RunOnly(const List<std::string>& passes) {
  Run(passes);
  explanation_.Finish();
}

void Conversion::UseHybridKernels() {
  int64_t count = 0;
  for (const auto& graph : model_.graphs) count += RecogniseDynamicProducts(*graph);
  if (count == 0) return;
  model_.source_kernels.hybrid = true;
  notes_.push_back(Diagnostic::Of(
      {Code::kChosenPrecisions, count, count == 1 ? " layer" : " layers",
       " in dynamic; the runtime rounds each row of an input on its own, so the results are not "
       "exactly the source's, but nearer to those of the float model"}));
}

void Conversion::Optimize() {
  std::set<std::string> keys;
  for (const Signature& signature : model_.signatures) {
    Require(keys.insert(signature.key).second, "two graphs are named ", Quote(signature.key));
  }
  model_.MergeEqualGraphs();
  if (options_.platform.Has(Feature::kHybrid)) UseHybridKernels();
  Run(DefaultPipeline(passes_));
}

std::optional<Proxy> Conversion::OptimizedProxy() {
  if (!language_model_) return std::nullopt;
  huggingface::Folder& folder = *language_model_;
  Proxy proxy{.passages_of = std::bind_front(&huggingface::Folder::PassagesOf, &folder)};
  if (!passes_.will_quantize) return proxy;
  proxy.graph = folder.Scorer(folder.passage_length());
  const PassOptions unwatched{.disabled_rules = passes_.disabled_rules, .will_quantize = true};
  RunPasses(*proxy.graph, DefaultPipeline(unwatched), unwatched);
  return proxy;
}

ConvertSummary Conversion::Write(Output& output) {
  Require(!lacks_scales_,
          "the text has a recode without a quantized type, so the scales of its activations are "
          "missing",
          Advice("convert the model that it was printed from"));
  for (const Type& type : widened_) tflite::RequireWritable(type);
  // Calibration runs the model, whose activations owe nothing to the size of its file.
  if (!options_.quantize.CalibrationFiles().empty()) meter_.reset();
  Require(options_.platform.target != Target::kGpu || model_.has_explicit_state ||
              model_.variables().empty(),
          Code::kPlatformLimit, Setting{Option::kTarget, "gpu"}, " keeps no variables",
          Advice(Setting{Option::kState, "explicit"}, " hands the state to the app"));
  ConvertSummary summary;
  AdvisingShapes(model_, [&] {
    const std::optional<Proxy> proxy = OptimizedProxy();
    const List<Diagnostic> notes =
        QuantizeModel(model_, WithFloatProbabilities(model_, options_, ports_), passes_, files_,
                      proxy ? &*proxy : nullptr, ports_);
    explanation_.Finish();
    const tflite::Written written = tflite::Write(model_, options_.platform, output);
    summary = {.ops = written.ops,
               .bytes = written.bytes,
               .min_runtime_version = written.min_runtime_version};
    const auto is_news = [](const Diagnostic& note) {
      return note.code != Code::kLeftInFloat ||
             note.Whole().Worded({}).find(kAddedActivation) == std::string::npos;
    };
    notes_ = notes_ + notes.Filter(is_news) + written.notes;
  });
  meter_.reset();
  return summary;
}

int64_t ChooseSignature(const List<std::string>& keys, const std::string& wanted) {
  if (wanted.empty() && keys.size() == 1) return 0;
  const std::string key = wanted.empty() ? "serving_default" : wanted;
  Require(keys.Contains(key), Code::kOptionMismatch, "there is no signature ", Quote(key),
          Advice(Option::kSignature, " can be ", Join(keys.Map(Quote), " or ")));
  return keys.IndexOf(key);
}

}  // namespace liteconv
