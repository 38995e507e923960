#include "converter/tensorflow/import.h"

#include <algorithm>
#include <set>

#include "converter/support/paths.h"
#include "converter/tensorflow/main_op.h"
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/signatures.h"

namespace liteconv::tensorflow {
namespace {

using SignatureEntry = proto::MetaGraphDef::SignatureDefEntry;

const proto::MetaGraphDef& ChooseMetaGraph(const proto::SavedModel& saved, List<std::string> tags) {
  Require(!saved.meta_graphs().empty(), Code::kDamagedFile,
          "the SavedModel holds no graph; is it truncated?");
  if (tags.empty()) tags = {"serve"};
  List<std::string> existing;
  for (const proto::MetaGraphDef& meta_graph : saved.meta_graphs()) {
    const auto& own = meta_graph.meta_info_def().tags();
    if (std::set(own.begin(), own.end()) == std::set(tags.begin(), tags.end())) return meta_graph;
    existing.push_back(Join(own, ","));
  }
  Refuse(Code::kOptionMismatch, "no graph has the tags ", Quote(Join(tags, ",")),
         Advice(Option::kTags, " can be ", Join(existing.Map(Quote), " or ")));
}

// The default one first, and the others by name.
List<const SignatureEntry*> ChooseSignatures(const proto::MetaGraphDef& meta_graph,
                                             const std::string& wanted) {
  List<const SignatureEntry*> entries;
  for (const SignatureEntry& entry : meta_graph.signature_def()) {
    if (!entry.key().starts_with("__saved_model_")) entries.push_back(&entry);
  }
  std::sort(entries.begin(), entries.end(), [](const SignatureEntry* a, const SignatureEntry* b) {
    return std::pair(a->key() != kDefaultSignature, a->key()) <
           std::pair(b->key() != kDefaultSignature, b->key());
  });
  if (wanted.empty()) return entries;
  const auto keys = entries.Map([](const SignatureEntry* entry) { return entry->key(); });
  Require(keys.Contains(wanted), Code::kOptionMismatch, "there is no signature ", Quote(wanted),
          " (the model has ", keys.empty() ? "none" : Join(keys.Map(Quote), ", "), ')',
          Suggestion(wanted, keys));
  return {entries[keys.IndexOf(wanted)]};
}

List<Interface> ChooseInterfaces(CallTree& tree, const proto::MetaGraphDef& meta_graph,
                                 const ImportOptions& options) {
  const List<const SignatureEntry*> entries = ChooseSignatures(meta_graph, options.signature);
  if (entries.empty()) {
    Require(!options.outputs.empty(), Code::kOptionMismatch,
            "the SavedModel has no signature; save it with ",
            "tf.saved_model.save(..., signatures=...), or name tensors with ", Option::kOutputs);
    return {InferInterface(tree, options)};
  }
  const auto whole = [&](const SignatureEntry* entry) {
    return SignatureInterface(tree, entry->key(), entry->value());
  };
  if (options.inputs.empty() && options.outputs.empty()) return entries.Map(whole);
  Require(entries.size() == 1 || entries[0]->key() == kDefaultSignature, Code::kOptionMismatch,
          Option::kInputs, " and ", Option::kOutputs, " cut one signature",
          Advice("choose it with ", Option::kSignature));
  return {CutSignature(tree, whole(entries[0]), options)};
}

Model ImportSavedModel(const Source& source, const ImportOptions& options) {
  const std::string& path = source.path;
  ProtoFile file(source.content, {"tensor_content"}, "node_def");
  const auto encoding =
      ExtensionOf(path) == ".pbtxt" ? ProtoEncoding::kText : ProtoEncoding::kBinary;
  const proto::SavedModel& saved = *InContext(
      [&] { return FileNameOf(path); }, [&] { return &file.Parse<proto::SavedModel>(encoding); });
  const proto::MetaGraphDef& meta_graph = ChooseMetaGraph(saved, options.tags);
  SourceModel model(source.files, file, meta_graph.graph_def(),
                    meta_graph.saver_def().restore_op_name(),
                    FolderOf(path).empty() ? "." : FolderOf(path));
  try {
    RunMainOp(model, meta_graph);
    Model graphs =
        ImportSignatures(model, ChooseInterfaces(model.tree, meta_graph, options), options);
    model.variables.VerifyChecksums();
    return graphs;
  } catch (const Refusal&) {
    // A damaged variable may be the cause.
    model.variables.VerifyChecksums();
    throw;
  }
}

Model ImportGraphDef(const Source& source, ProtoEncoding encoding, const ImportOptions& options) {
  ProtoFile file(source.content, {"tensor_content"}, "node_def");
  SourceModel model(source.files, file, file.Parse<proto::GraphDef>(encoding));
  RunMainOp(model, proto::MetaGraphDef::default_instance());
  return ImportSignatures(model, {InferInterface(model.tree, options)}, options);
}

// The candidates for inputs are the placeholders, and for outputs the nodes that nothing reads.
ModelOutline OutlineGraph(const proto::GraphDef& graph) {
  ModelOutline outline;
  std::set<std::string_view> read;
  for (const proto::NodeDef& node : graph.node()) {
    for (const std::string& input : node.input()) read.insert(TensorName(input).node);
  }
  for (const proto::NodeDef& node : graph.node()) {
    ++outline.ops[node.op()];
    if (node.op() == "Const" || node.op() == "NoOp") continue;
    outline.tensors.push_back({node.name(), node.op()});
    if (node.op().starts_with("Placeholder")) {
      outline.inputs.push_back(node.name());
    } else if (!read.contains(node.name())) {
      outline.outputs.push_back(node.name());
    }
  }
  for (const proto::FunctionDef& function : graph.library().function()) {
    for (const proto::NodeDef& node : function.node_def()) ++outline.ops[node.op()];
  }
  return outline;
}

ModelOutline OutlineMetaGraph(const proto::MetaGraphDef& meta_graph, const std::string& wanted) {
  ModelOutline outline = OutlineGraph(meta_graph.graph_def());
  const List<const SignatureEntry*> entries = ChooseSignatures(meta_graph, wanted);
  if (entries.empty()) return outline;
  outline.inputs = outline.outputs = {};
  for (const auto& input : entries[0]->value().inputs()) outline.inputs.push_back(input.key());
  for (const auto& output : entries[0]->value().outputs()) outline.outputs.push_back(output.key());
  return outline;
}

}  // namespace

Model Import(const Source& source, const ImportOptions& options) {
  if (source.format == Format::kSavedModel) return ImportSavedModel(source, options);
  return ImportGraphDef(
      source,
      source.format == Format::kTextGraphDef ? ProtoEncoding::kText : ProtoEncoding::kBinary,
      options);
}

ModelOutline Outline(const Source& source, const ImportOptions& options) {
  const bool is_saved = source.format == Format::kSavedModel;

  const bool is_text =
      is_saved ? source.path.ends_with(".pbtxt") : source.format == Format::kTextGraphDef;
  const auto encoding = is_text ? ProtoEncoding::kText : ProtoEncoding::kBinary;
  ProtoFile file(source.content, {"tensor_content"});
  if (!is_saved) return OutlineGraph(file.Parse<proto::GraphDef>(encoding));
  return OutlineMetaGraph(ChooseMetaGraph(file.Parse<proto::SavedModel>(encoding), options.tags),
                          options.signature);
}

List<SupportedOp> SupportedOps() { return OpTable().Supported(); }

}  // namespace liteconv::tensorflow
