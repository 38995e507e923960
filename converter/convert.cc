#include "converter/convert.h"

#include "absl/strings/match.h"
#include "converter/bundle/chat.h"
#include "converter/check/recorded.h"
#include "converter/check/verify.h"
#include "converter/conversion.h"
#include "converter/guard.h"
#include "converter/support/paths.h"
#include "converter/support/run_files.h"
#include "converter/tflite/write/c_array.h"
#include "converter/validation.h"
#include "ir/text_form/printer.h"
#include "passes/pipeline.h"

namespace liteconv {
namespace {

// A rewrite may merge two roundings, and the caller's integers would then mean something else.
void RequireInputScales(const tflite::FileSummary& file, const List<InputScale>& scales) {
  for (const tflite::SignatureSummary& signature : file.signatures) {
    for (int64_t i = 0; i < scales.size(); ++i) {
      const tflite::TensorSummary& input = signature.inputs[i];
      Require(input.scale == scales[i].scale && input.zero_point == scales[i].zero_point,
              Code::kOptionMismatch, "the graph quantizes input ", Quote(input.name),
              " in its own way", Advice("leave out ", Option::kInputScales));
    }
  }
}

struct Converted {
  ConvertSummary summary;
  List<Diagnostic> notes;
};

bool IsBundle(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, std::string(bundle::kExtension));
}

// Empty unless the destination is a bundle. The folder's tokenizer is read before any weight.
std::optional<bundle::Sections> SectionsFor(const std::string& destination,
                                            const List<KeyedSource>& sources,
                                            Conversion& conversion, List<Diagnostic>& notes) {
  const huggingface::Folder* folder = conversion.language_model();
  if (folder != nullptr) {
    constexpr int64_t kMegabyte = 1'000'000;
    notes.push_back(Diagnostic::Of({Code::kLanguageModel, "a chat holds ", folder->context(),
                                    " tokens, in caches of ",
                                    (folder->cache_bytes() + kMegabyte - 1) / kMegabyte, " MB",
                                    Advice(Option::kContext, " changes that")}));
  }
  if (!IsBundle(destination)) return std::nullopt;
  const auto& [key, source] = sources[0];
  if (key.empty() && source.bundle.size() > 0) return bundle::ReadSections(source.bundle);
  Require(folder != nullptr, Code::kOptionMismatch, "a ", bundle::kExtension,
          " file needs a tokenizer, so it is made from a language model's folder",
          Advice("write this model as a .tflite file"));
  const bundle::Chat chat = folder->ReadChat();
  if (chat.chat_template.empty()) {
    notes.push_back(Diagnostic::Of(
        {Code::kNoChatTemplate,
         "the folder has no chat template, so the model continues plain text",
         Advice("for a chat, convert an instruction-tuned model, or add chat_template.jinja")}));
  }
  return bundle::SectionsOf(chat);
}

// For a result that has to be read back. Only one that passed its checks reaches `output`.
ConvertSummary WriteThroughDraft(Conversion& conversion, Files& files, Output& output,
                                 const ConvertOptions& options, List<Diagnostic>& notes) {
  const Model imported = options.verify ? conversion.model().Clone() : Model();
  conversion.Optimize();
  ConvertSummary summary;
  const Bytes draft = files.Draft([&](Output& scratch) { summary = conversion.Write(scratch); });
  TfliteRunner runner(draft, "");
  RequireInputScales(runner.summary(), options.input_scales);
  if (options.verify) {
    const std::string agreement =
        InContext([] { return Option::kVerify; },
                  [&] {
                    return VerifyModel(imported, runner, options, files,
                                       conversion.language_model() != nullptr);
                  });
    notes.push_back(
        Diagnostic::Of({Code::kVerified, "verified by ", runner.engine(), ' ', agreement}));
  }
  if (options.observe_file) options.observe_file(draft);
  output.Fill(draft);
  output.Commit();
  if (!options.c_array.empty()) {
    files.Write(options.c_array, tflite::ToCArray(draft, summary.ops, options.c_array));
  }
  return summary;
}

Converted Write(const List<KeyedSource>& sources, const std::string& destination,
                ConvertOptions options) {
  options.platform.is_litert_lm = IsBundle(destination);
  Require(!options.platform.is_litert_lm || options.platform.target != Target::kMicro,
          Code::kInvalidOption, Setting{Option::kTarget, "micro"}, " runs no ", bundle::kExtension,
          " file");
  Files& files = sources[0].source.files;
  Conversion conversion(sources, options);
  List<Diagnostic> notes;
  const std::optional<bundle::Sections> sections =
      SectionsFor(destination, sources, conversion, notes);
  const bool is_read_back = options.verify || !options.input_scales.empty() ||
                            !options.c_array.empty() || options.observe_file;
  if (!is_read_back) conversion.Optimize();
  const std::unique_ptr<Output> file = files.Create(destination);
  std::optional<bundle::BundleOutput> bundled;
  Output& output = sections ? bundled.emplace(*sections, *file) : *file;
  ConvertSummary summary = is_read_back
                               ? WriteThroughDraft(conversion, files, output, options, notes)
                               : conversion.Write(output);
  if (bundled) summary.bytes += bundled->added_bytes();
  return {summary, conversion.notes() + notes};
}

List<KeyedSource> OpenAll(Files& files, const List<KeyedModel>& models) {
  if (models.size() == 1) return {{models[0].key, OpenSource(files, models[0].path)}};
  List<std::string> keys;
  return models.Map([&](const KeyedModel& model) {
    const std::string& path = model.path;
    const std::string key =
        model.key.empty() ? StemOf(FileNameOf(path).empty() ? FolderOf(path) : path) : model.key;
    Require(!keys.Contains(key), Code::kInvalidOption, "two models have the key ", Quote(key),
            Advice("give each its own, as in KEY=PATH"));
    keys.push_back(key);
    return KeyedSource{
        key, InContext([&] { return model.path; }, [&] { return OpenSource(files, model.path); })};
  });
}

const Graph& ChosenGraph(const Model& model, const ConvertOptions& options) {
  return model.GraphOf(model.signatures[ChooseSignature(model.keys(), options.import.signature)]);
}

// The word that starts a line of ConvertSummary::notes.
std::string_view LabelOf(const Diagnostic& note) {
  if (note.code == Code::kVerified) return "";
  if (note.code == Code::kQuantizationError) return "accuracy: ";
  if (note.code == Code::kChosenPrecisions) return "precision: ";
  if (note.code == Code::kLeftInFloat) return "float: ";
  return note.severity() == Severity::kWarning ? "warning: " : "note: ";
}

}  // namespace

absl::StatusOr<ConvertSummary> Convert(const std::string& source, const std::string& destination,
                                       const ConvertOptions& options) {
  return ConvertModels({{"", source}}, destination, options);
}

absl::StatusOr<ConvertSummary> ConvertModels(const List<KeyedModel>& models,
                                             const std::string& destination,
                                             const ConvertOptions& options) {
  const std::string subject = models.size() == 1 ? models[0].path : "";
  return Guarded(options.host, subject, [&](Files& all) {
    Require(!models.empty(), Code::kInvalidOption, "there is no model to convert");
    ValidateOptions(options);
    RunFiles files(all);
    for (const KeyedModel& model : models) files.Protect(model.path, "the model");
    for (const std::string& path : options.quantize.CalibrationFiles()) {
      files.Protect(path, "the calibration samples");
    }
    files.Protect(options.camera.labels, "the labels");
    const List<KeyedSource> sources = OpenAll(files, models);
    files.Plan(destination, Message("the output"),
               sources[0].source.format == Format::kTflite ? subject : "");
    files.Plan(options.c_array, Message(Option::kCArray));
    auto [summary, notes] = Write(sources, destination, options);
    files.Publish();
    for (const Diagnostic& note : notes) {
      summary.notes.push_back(Cat(LabelOf(note), note.Whole().Worded(options.host.wording)));
      if (options.host.report) options.host.report(note);
    }
    return summary;
  });
}

absl::StatusOr<std::string> Optimize(const std::string& source, const List<std::string>& passes,
                                     const ConvertOptions& options) {
  return Guarded(options.host, source, [&](Files& files) {
    ValidateOptions(options);
    RequireKnown(passes, PassNames(), Option::kPasses, "pass");
    Conversion conversion(OpenSource(files, source), options);
    conversion.RunOnly(passes);
    return Print(conversion.model());
  });
}

absl::Status RecordRun(const std::string& model, const std::string& samples,
                       const std::string& destination, const ConvertOptions& options) {
  return RunGuarded(options.host, Message(model), [&](Files& all) {
    RunFiles files(all);
    files.Protect(model, "the model");
    files.Protect(samples, "the samples");
    files.Plan(destination, Message("the output"));
    const Model imported = std::move(Conversion(OpenSource(files, model), options).model());
    RecordOneRun(ChosenGraph(imported, options), files, samples, destination);
    files.Publish();
  });
}

absl::StatusOr<int64_t> RunModel(const std::string& model, const std::string& samples,
                                 const std::string& destination, const ConvertOptions& options) {
  return Guarded(options.host, model, [&](Files& all) {
    RunFiles files(all);
    files.Protect(model, "the model");
    files.Protect(samples, "the samples");
    files.Plan(destination, Message("the output"));
    std::optional<Conversion> conversion(std::in_place, OpenSource(files, model), options);
    if (huggingface::Folder* folder = conversion->language_model()) {
      const Tensor tokens = InContext(
          [&] {
            return Setting{Option::kSamples, samples};
          },
          [&] { return folder->TokensOf(files.Read(samples)); });
      const std::unique_ptr<Graph> scorer = folder->Scorer(tokens.count());
      conversion.reset();
      RunOnTokens(*scorer, tokens, files, destination);
      files.Publish();
      return int64_t{1};
    }
    const Model imported = std::move(conversion->model());
    conversion.reset();
    const int64_t runs = RunOnFile(ChosenGraph(imported, options), files, samples, destination);
    files.Publish();
    return runs;
  });
}

}  // namespace liteconv
