#include "converter/tflite/read/reader.h"

#include "converter/source/format.h"
#include "converter/source/import_failures.h"
#include "converter/source/input_shapes.h"
#include "converter/source/shape_advice.h"
#include "converter/support/zip.h"
#include "converter/tflite/read/graph_reader.h"
#include "converter/tflite/read/operation.h"
#include "converter/tflite/read/source_kernels.h"

namespace liteconv::tflite {
namespace {

List<std::string> Names(const List<NamedTensor>& tensors) {
  return tensors.Map([](const NamedTensor& tensor) { return tensor.name; });
}

// By its name in the signature, or else by its own.
NamedTensor FindTensor(const EntryPoint& entry, const std::string& name) {
  List<NamedTensor> all = entry.inputs + entry.outputs;
  const List<const fb::Tensor*> tensors = Items(entry.subgraph->tensors());
  for (int64_t i = 0; i < tensors.size(); ++i) all.push_back({Text(tensors[i]->name()), i});
  const int64_t found = Names(all).IndexOf(name);
  if (found < 0)
    Refuse(Code::kOptionMismatch, "there is no tensor ", Quote(name), Suggestion(name, Names(all)));
  return all[found];
}

List<EntryPoint> ChooseEntryPoints(const ModelFile& file, const ImportOptions& options) {
  List<EntryPoint> entries = file.EntryPoints();
  const List<std::string> keys = entries.Map([](const EntryPoint& entry) { return entry.key; });
  if (!options.signature.empty()) {
    Require(keys.Contains(options.signature), Code::kOptionMismatch, "there is no signature ",
            Quote(options.signature), "; there are ", Join(keys.Map(Quote), ", "));
    entries = entries.Pick({keys.IndexOf(options.signature)});
  }
  if (options.inputs.empty() && options.outputs.empty()) return entries;
  Require(entries.size() == 1, Code::kOptionMismatch, Option::kInputs, " and ", Option::kOutputs,
          " need ", Option::kSignature, ", with one of ", Join(keys.Map(Quote), ", "));
  const EntryPoint whole = entries[0];
  const auto find = [&](const std::string& name) { return FindTensor(whole, name); };
  if (!options.inputs.empty()) entries[0].inputs = options.inputs.Map(find);
  if (!options.outputs.empty()) entries[0].outputs = options.outputs.Map(find);
  return entries;
}

// The metadata that still holds once the graphs are rewritten.
List<MetadataEntry> LastingEntries(const ModelFile& file) {
  // The last two go by the indices of tensors and operators.
  const List<std::string_view> outdated = {kMinRuntimeVersion, "OfflineMemoryAllocation",
                                           "model_control_dependencies"};
  return file.MetadataEntries().Filter(
      [&](const MetadataEntry& entry) { return !outdated.Contains(entry.name); });
}

}  // namespace

Model Import(const Bytes& content, const ImportOptions& options) {
  const ModelFile file(content);
  const List<EntryPoint> entries = ChooseEntryPoints(file, options);
  const InputShapes shapes(options.shapes, options.allow_empty);
  List<std::string> inputs;
  for (const EntryPoint& entry : entries) inputs = inputs + Names(entry.inputs);
  shapes.RequireOnly(inputs);
  Model model;
  ImportFailures failures;
  Resources resources(file);
  for (const int64_t index : resources.set_ups()) {
    Graph scratch("set-up");
    resources.Start(scratch, /*sets_up=*/true);
    ReadGraph(file, file.Callee(index), InputShapes({}), scratch, resources, failures);
  }
  for (const EntryPoint& entry : entries) {
    Require(!entry.outputs.empty(), "the signature ", Quote(entry.key), " has no outputs");
    Graph& graph = model.AddSignature(std::make_unique<Graph>(entry.key));
    resources.Start(graph, /*sets_up=*/false);
    ReadGraph(file, entry, shapes, graph, resources, failures);
    failures.Attempt([&] { return Subject{entry.key}; }, [&] { resources.Finish(); });
  }
  AdvisingShapes(model, [&] { failures.RefuseIfAny(); });
  model.metadata = {LastingEntries(file), EndsInZip(content) ? content : Bytes()};
  model.source_kernels = SourceKernelsOf(file);
  RestoreExplicitState(model);
  return model;
}

List<SupportedOp> SupportedOps() { return OpTable().Supported(); }

}  // namespace liteconv::tflite
