#include "converter/tensorflow/main_op.h"

#include "converter/support/paths.h"
#include "converter/tensorflow/vocabulary.h"
#include "converter/tensorflow/walk/walker.h"
#include "ir/constants/string_table.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {
namespace {

// Where TensorFlow's loader looks, in its order. Empty if there is none.
std::string MainOpOf(const proto::MetaGraphDef& meta_graph) {
  for (const auto& signature : meta_graph.signature_def()) {
    if (signature.key() == "__saved_model_init_op" && !signature.value().outputs().empty()) {
      return signature.value().outputs(0).value().name();
    }
  }
  for (const std::string_view key : {"saved_model_main_op", "legacy_init_op"}) {
    for (const auto& collection : meta_graph.collection_def()) {
      const auto& names = collection.value().node_list().value();
      if (collection.key() == key && !names.empty()) return names[0];
    }
  }
  return "";
}

std::optional<Tensor> ConstantAt(SourceModel& model, Endpoint tensor) {
  const Cuts none;
  Regions regions(model, {tensor}, none);
  Graph scratch("main op");
  ImportFailures ignored;
  const Value value = Walker(model, regions, scratch, ignored).Import(tensor);
  return value && value.constant() != nullptr ? std::optional(*value.constant()) : std::nullopt;
}

// Empty unless the site always replaces its variable by a constant.
std::optional<Tensor> ConstantAssignedBy(SourceModel& model, Site site) {
  if (site.op() != "Assign" && site.op() != "AssignVariableOp") return std::nullopt;
  const Endpoint assigned = model.tree.Operands(site)[1];
  const Cuts none;
  const Guard guard = Regions(model, {assigned}, none).GuardOf(site);
  if (guard.is_impossible || !guard.outcomes.empty()) return std::nullopt;
  return ConstantAt(model, assigned);
}

Site ResourceOf(CallTree& tree, Site user) { return SourceOf(tree, tree.Operands(user)[0]).site; }

void AssignVariables(SourceModel& model, const List<Site>& assignments) {
  const auto variables =
      assignments.Map([&](Site site) { return &ResourceOf(model.tree, site).def(); });
  // The order of assignments is not known, so none may read a variable that one of them changes.
  absl::flat_hash_map<const proto::NodeDef*, int64_t> counts;
  for (const proto::NodeDef* variable : variables) {
    model.variables.Assign(*variable, std::nullopt);
    ++counts[variable];
  }
  const auto values = assignments.Map([&](Site site) { return ConstantAssignedBy(model, site); });
  for (int64_t i = 0; i < variables.size(); ++i) {
    if (counts[variables[i]] == 1) model.variables.Assign(*variables[i], values[i]);
  }
}

// The file in the folder "assets" whose path the loader gives to `path`, perhaps by way of a
// variable.
std::string AssetAt(SourceModel& model, const proto::MetaGraphDef& meta_graph,
                    const List<Site>& assignments, Endpoint path) {
  Require(!model.folder.empty(), "its keys are in a file", Advice("convert a SavedModel"));
  CallTree& tree = model.tree;
  Site source = SourceOf(tree, path).site;
  if (source.op() == "ReadVariableOp") source = ResourceOf(tree, source);
  for (const Site site : assignments) {
    if (ResourceOf(tree, site).id() == source.id())
      source = SourceOf(tree, tree.Operands(site)[1]).site;
  }
  const auto& given = AttrOf(source.def(), "value").tensor().string_val();
  std::string file = given.empty() ? "" : given[0];
  for (const proto::AssetFileDef& asset : meta_graph.asset_file_def()) {
    if (TensorName(asset.tensor_info().name()).node == source.def().name()) file = asset.filename();
  }
  Require(!FileNameOf(file).empty(), "the model names no asset for its keys");
  return PathIn(model.folder, "assets/" + FileNameOf(file));
}

void AddTables(SourceModel& model, const proto::MetaGraphDef& meta_graph, const List<Site>& sites,
               const List<Site>& assignments) {
  for (const Site site : sites) {
    const bool reads_file = site.op() == "InitializeTableFromTextFileV2";
    if (!reads_file && site.op() != "LookupTableImportV2" && site.op() != "InitializeTableV2")
      continue;
    const List<Endpoint> operands = model.tree.Operands(site);
    const proto::NodeDef& table = ResourceOf(model.tree, site).def();
    model.variables.AddTable(table, [=, &model, &meta_graph, &table] {
      if (reads_file) {
        const std::string path = AssetAt(model, meta_graph, assignments, operands[1]);
        return InContext(
            [&] { return "assets/" + FileNameOf(path); },
            [&] { return ReadVocabulary(model.files.Read(path).text(), site.def(), table); });
      }
      return operands.Sub(1, 3).Map([&](Endpoint content) {
        const std::optional<Tensor> known = ConstantAt(model, content);
        if (!known) Refuse("its keys and values are not constants");
        return *known;
      });
    });
  }
}

}  // namespace

void RunMainOp(SourceModel& model, const proto::MetaGraphDef& meta_graph) {
  CallTree& tree = model.tree;
  const std::string name = MainOpOf(meta_graph);
  const List<Site> executed =
      name.empty() ? List<Site>() : tree.Executed({tree.Find(tree.root(), name)}, {});
  const List<Site> assignments = executed.Filter(
      [&](Site site) { return IsAssignment(site.op()) && tree.Callee(site) == nullptr; });
  // A frozen graph keeps the nodes that fill its tables, and leaves it to the app to run them.
  AddTables(model, meta_graph, executed + tree.root().sites(), assignments);
  AssignVariables(model, assignments);
}

void RunInitializer(SourceModel& model, Site variable, const List<Site>& excluded) {
  List<Tensor> values;
  for (const Site site : model.tree.root().sites()) {
    if (!IsAssignment(site.op()) || ResourceOf(model.tree, site).id() != variable.id() ||
        excluded.Any([&](Site other) { return other.id() == site.id(); })) {
      continue;
    }
    if (const std::optional<Tensor> value = ConstantAssignedBy(model, site))
      values.push_back(*value);
  }
  const auto is_like_first = [&](const Tensor& value) {
    return value.bytes().text() == values[0].bytes().text();
  };
  if (!values.empty() && values.All(is_like_first))
    model.variables.Assign(variable.def(), values[0]);
}

}  // namespace liteconv::tensorflow
