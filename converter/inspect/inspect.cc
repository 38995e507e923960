#include "converter/inspect/inspect.h"

#include "converter/conversion.h"
#include "converter/formats.h"
#include "converter/guard.h"
#include "converter/inspect/dot.h"
#include "converter/support/disk_files.h"
#include "converter/support/process.h"
#include "converter/support/scratch_folder.h"
#include "converter/support/zip.h"
#include "converter/validation.h"

namespace liteconv {
namespace {

List<SurvivingTranspose> TransposesOf(const Model& model) {
  List<SurvivingTranspose> all;
  for (const auto& graph : model.graphs) all = std::move(all) + ExplainTransposes(*graph);
  return all;
}

void AddFile(const Bytes& content, const ConvertOptions& options, Inspection& inspection) {
  if (options.observe_file) options.observe_file(content);
  const tflite::FileSummary& file = inspection.file.emplace(tflite::Summarize(content));
  inspection.description =
      description::Summarize({file.metadata, EndsInZip(content) ? content : Bytes()});
}

// A .tflite file is drawn as it is.
void InspectAsFile(Conversion& conversion, Inspection& inspection) {
  conversion.model().MergeEqualGraphs();
  inspection.dot = ToDot(conversion.model());
  conversion.Optimize();
  inspection.transposes = TransposesOf(conversion.model());
}

// A source is drawn as optimized, provided that it converts.
void InspectAsSource(Conversion& conversion, Files& files, const ConvertOptions& options,
                     Inspection& inspection) {
  conversion.Optimize();
  const Model optimized = conversion.model().Clone();
  AddFile(files.Draft([&](Output& output) { conversion.Write(output); }), options, inspection);
  if (options.host.report) std::ranges::for_each(conversion.notes(), options.host.report);
  inspection.dot = ToDot(optimized);
  inspection.transposes = TransposesOf(optimized);
}

}  // namespace

absl::StatusOr<Inspection> Inspect(const std::string& model, const ConvertOptions& options) {
  return Guarded(options.host, model, [&](Files& files) {
    ValidateOptions(options);
    const Source source = OpenSource(files, model);
    Inspection inspection;
    if (source.bundle.size() > 0) inspection.bundle = bundle::Summarize(source.bundle);
    if (source.format == Format::kTflite) {
      AddFile(source.content, options, inspection);
    } else {
      inspection.source = OutlineModel(source, options.import);
    }
    const std::optional<Diagnostic> failure = FailureOf([&] {
      Conversion conversion(source, options);
      inspection.source ? InspectAsSource(conversion, files, options, inspection)
                        : InspectAsFile(conversion, inspection);
    });
    if (!failure) return inspection;
    // Nothing else can be told of these.
    Require(source.format != Format::kTextForm && source.format != Format::kHuggingFace, *failure);
    inspection.refusal = failure->Whole().Worded(options.host.wording);
    if (options.host.report) options.host.report(*failure);
    return inspection;
  });
}

absl::Status WriteSvg(const Inspection& inspection, const std::string& destination,
                      const Host& host) {
  return RunGuarded(host, Message(Option::kSvg), [&](Files& files) {
    Require(!inspection.dot.empty(), "only a model that liteconv can read is drawn");
    const ScratchFolder scratch;
    DiskFiles disk;
    disk.Write(scratch.File("graph.dot"), inspection.dot);
    RunProgram({"dot", "-Tsvg", "-o", scratch.File("graph.svg"), scratch.File("graph.dot")});
    files.Write(destination, disk.Read(scratch.File("graph.svg")).text());
  });
}

}  // namespace liteconv
