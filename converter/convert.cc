#include "converter/convert.h"

#include "converter/check/recorded.h"
#include "converter/check/verify.h"
#include "converter/conversion.h"
#include "converter/guard.h"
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

// For a result that has to be read back. Only one that passed its checks replaces the destination.
Converted WriteThroughDraft(const Source& source, const std::string& destination,
                            const ConvertOptions& options) {
  Files& files = source.files;
  Conversion conversion(source, options);
  const Model imported = options.verify ? conversion.model().Clone() : Model();
  conversion.Optimize();
  ConvertSummary summary;
  const Bytes draft = files.Draft([&](Output& output) { summary = conversion.Write(output); });
  List<Diagnostic> notes = conversion.notes();
  TfliteRunner runner(draft, "");
  RequireInputScales(runner.summary(), options.input_scales);
  if (options.verify) {
    const std::string agreement =
        InContext([] { return Option::kVerify; },
                  [&] { return VerifyModel(imported, runner, options, files); });
    notes.push_back(
        Diagnostic::Of({Code::kVerified, "verified by ", runner.engine(), ' ', agreement}));
  }
  files.Write(destination, draft.text());
  if (!options.c_array.empty()) {
    files.Write(options.c_array, tflite::ToCArray(draft, summary.ops, options.c_array));
  }
  return {summary, notes};
}

Converted WriteDirectly(const Source& source, const std::string& destination,
                        const ConvertOptions& options) {
  Conversion conversion(source, options);
  conversion.Optimize();
  const ConvertSummary summary = conversion.Write(*source.files.Create(destination));
  return {summary, conversion.notes()};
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
  return Guarded(options.host, source, [&](Files& all) {
    ValidateOptions(options);
    RunFiles files(all);
    files.Protect(source, "the model");
    for (const std::string& path : options.quantize.CalibrationFiles()) {
      files.Protect(path, "the calibration samples");
    }
    const Source opened = OpenSource(files, source);
    files.Plan(destination, Message("the output"), opened.format == Format::kTflite ? source : "");
    files.Plan(options.c_array, Message(Option::kCArray));
    const bool is_read_back =
        options.verify || !options.input_scales.empty() || !options.c_array.empty();
    auto [summary, notes] =
        (is_read_back ? WriteThroughDraft : WriteDirectly)(opened, destination, options);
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

absl::StatusOr<int64_t> RunModel(const std::string& model, const std::string& samples,
                                 const std::string& destination, const ConvertOptions& options) {
  return Guarded(options.host, model, [&](Files& all) {
    RunFiles files(all);
    files.Protect(model, "the model");
    files.Protect(samples, "the samples");
    files.Plan(destination, Message("the output"));
    const Model imported = std::move(Conversion(OpenSource(files, model), options).model());
    const Signature& signature =
        imported.signatures[ChooseSignature(imported.keys(), options.import.signature)];
    const int64_t runs = RunOnFile(imported.GraphOf(signature), files, samples, destination);
    files.Publish();
    return runs;
  });
}

}  // namespace liteconv
