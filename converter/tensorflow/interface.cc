#include "converter/tensorflow/interface.h"

#include <algorithm>

#include "converter/tensorflow/graph/variables.h"
#include "converter/tensorflow/natural_order.h"
#include "converter/tensorflow/ops/op_table.h"
#include "ir/base/limits.h"

namespace liteconv::tensorflow {
namespace {

template <typename Entries>
List<Port> SignaturePorts(CallTree& tree, const Entries& entries) {
  List<Port> ports;
  for (const auto& entry : entries) {
    Require(!entry.value().name().empty(), Code::kUnsupportedNode, Quote(entry.key()),
            " is a sparse or ragged tensor, which is not supported");
    ports.push_back({entry.key(), tree.Find(tree.root(), entry.value().name()), &entry.value()});
  }
  std::ranges::stable_sort(ports, IsNaturallyBefore, &Port::name);
  return ports;
}

// Looks among a signature's ports, then among the outputs of `sites`.
Port FindPort(const std::string& name, Option option, const List<Port>& ports,
              const List<Site>& sites) {
  List<std::string> candidates;
  for (const Port& port : ports) {
    if (port.name == name) return port;
    candidates.push_back(port.name);
  }
  const TensorName parsed(name);
  List<Site> matches;
  for (const Site site : sites) {
    candidates.push_back(site.name());
    if (candidates.back() != parsed.node || parsed.is_control || !parsed.argument.empty()) continue;
    // The graph's own names are unique, and come before those inside functions.
    if (site.frame->depth == 0) return {name, {site, parsed.index}};
    matches.push_back(site);
  }
  if (matches.size() == 1) return {name, {matches[0], parsed.index}};
  Require(matches.empty(), Code::kOptionMismatch, option, " names ", Quote(name),
          ", which occurs in several function calls");
  Refuse(Code::kOptionMismatch, option, " names ", Quote(name),
         ", but the graph has no such tensor", Suggestion(parsed.node, candidates));
}

List<Port> FindPorts(const List<std::string>& names, Option option, const List<Port>& ports,
                     const List<Site>& sites) {
  return names.Map([&](const std::string& name) { return FindPort(name, option, ports, sites); });
}

absl::flat_hash_set<int64_t> IdsOf(const List<Site>& sites) {
  absl::flat_hash_set<int64_t> ids;
  for (const Site site : sites) ids.insert(site.id());
  return ids;
}

// The nodes that no other node uses, in the order of the file.
List<Site> Unconsumed(const Frame& root) {
  absl::flat_hash_set<std::string_view> consumed;
  for (const proto::NodeDef& node : root.body.nodes) {
    for (const std::string& input : node.input()) consumed.insert(TensorName(input).node);
  }
  return root.sites().Filter([&](Site site) { return !consumed.contains(site.def().name()); });
}

// Leaves out what only has effects, and the sources that a graph's editing tends to leave behind.
bool LooksLikeOutput(Site site) {
  const std::string& op = site.op();
  const List<std::string_view> never = {
      "Assert",         "Const",  "NoOp",        "Placeholder", "PlaceholderWithDefault", "PrintV2",
      "ReadVariableOp", "SaveV2", "VarHandleOp", "VariableV2",  "VarIsInitializedOp"};
  // TensorFlow 1 gives each branch a pivot, and each variable of a loop an exit, used or not.
  const std::string& name = site.def().name();
  if (op == "Exit" || name.ends_with("/switch_t") || name.ends_with("/switch_f")) return false;
  const bool fills_table = op.starts_with("InitializeTable") || op == "LookupTableImportV2";
  return !never.Contains(op) && !IsAssignment(op) && !fills_table;
}

int64_t OutputCount(CallTree& tree, Site site) {
  if (const Frame* callee = tree.Callee(site))
    return callee->body.function->signature().output_arg_size();
  if (const List<const Frame*>& frames = tree.Subroutines(site); !frames.empty()) {
    return frames.back()->body.function->signature().output_arg_size();
  }
  if (site.op() == "IdentityN" || site.op() == "ShapeN") return tree.Operands(site).size();
  if (site.op() == "Merge") return 1;
  const OpRow* row = OpTable().Find(site.op());
  const int64_t parts =
      std::max(AttrOf(site.def(), "num_split").i(), AttrOf(site.def(), "num").i());
  return row == nullptr ? 1
                        : std::clamp<int64_t>(std::max(parts, row->traits.outputs.size()), 1,
                                              limits::kUnrolled);
}

// The ids of the nodes that are computed from `inputs`.
absl::flat_hash_set<int64_t> Downstream(CallTree& tree, const List<Port>& inputs) {
  absl::flat_hash_map<int64_t, List<Site>> users;
  for (const Site site : tree.root().sites()) {
    for (const std::string& input : site.def().input()) {
      const auto& positions = tree.root().body.node_positions;
      const auto source = positions.find(TensorName(input).node);
      if (source != positions.end()) users[source->second].push_back(site);
    }
  }
  absl::flat_hash_set<int64_t> reached;
  List<Site> pending = inputs.Map([](const Port& input) { return input.tensor.site; });
  while (!pending.empty()) {
    const Site site = pending.back();
    pending.pop_back();
    if (!reached.insert(site.id()).second) continue;
    for (const Site user : users[site.id()]) pending.push_back(user);
  }
  return reached;
}

List<Port> InferOutputs(CallTree& tree, const List<Port>& inputs) {
  List<Site> ends = Unconsumed(tree.root()).Filter(LooksLikeOutput);
  if (!inputs.empty()) {
    const auto downstream = Downstream(tree, inputs);
    ends = ends.Filter([&](Site site) { return downstream.contains(site.id()); });
  }
  List<Port> outputs;
  for (const Site site : ends) {
    for (int64_t i = 0, count = OutputCount(tree, site); i < count; ++i) {
      outputs.push_back({i == 0 ? site.name() : Cat(site.name(), ':', i), {site, i}});
    }
  }
  Require(!outputs.empty(), Code::kOptionMismatch,
          "cannot tell the outputs, since the graph has no unused result (it may ",
          "end in a cycle)", Advice("name them with ", Option::kOutputs));
  return outputs;
}

bool IsFullyDeclared(const proto::NodeDef& placeholder) {
  const proto::AttrValue& shape = AttrOf(placeholder, "shape");
  return FindDType(AttrOf(placeholder, "dtype").type()) && shape.has_shape() &&
         ToSizes(shape.shape());
}

// The placeholders that the outputs need. A graph that is taken whole also keeps its unused ones.
List<Port> InferInputs(CallTree& tree, const List<Port>& outputs, bool is_whole) {
  List<Site> kept = tree.Needed(TensorsOf(outputs), {});
  if (is_whole) {
    // Freezing a function with control flow leaves placeholders of its own behind.
    kept = kept + Unconsumed(tree.root()).Filter([](Site site) {
      return IsFullyDeclared(site.def()) &&
             !site.def().name().starts_with("unused_control_flow_input");
    });
  }
  const auto ids = IdsOf(kept);
  return tree.root()
      .sites()
      .Filter([&](Site site) { return site.op() == "Placeholder" && ids.contains(site.id()); })
      .Map([](Site site) {
        return Port{site.name(), {site}};
      });
}

}  // namespace

List<Endpoint> TensorsOf(const List<Port>& ports) {
  return ports.Map([](const Port& port) { return port.tensor; });
}

Cuts CutsAt(const List<Port>& inputs) {
  const List<Endpoint> tensors = TensorsOf(inputs);
  return {tensors.begin(), tensors.end()};
}

Interface SignatureInterface(CallTree& tree, const std::string& key,
                             const proto::SignatureDef& signature) {
  return InContext([&] { return Cat("signature ", Quote(key)); },
                   [&] {
                     Require(!signature.outputs().empty(), Code::kOptionMismatch,
                             "it has no outputs",
                             Advice("choose another with ", Option::kSignature));
                     return Interface{key, SignaturePorts(tree, signature.inputs()),
                                      SignaturePorts(tree, signature.outputs())};
                   });
}

Interface CutSignature(CallTree& tree, const Interface& signature, const ImportOptions& options) {
  const List<Site> sites = tree.root().sites() + tree.Needed(TensorsOf(signature.outputs), {});
  Interface cut = signature;
  if (!options.outputs.empty()) {
    cut.outputs = FindPorts(options.outputs, Option::kOutputs, signature.outputs, sites);
  }
  if (!options.inputs.empty()) {
    cut.inputs = FindPorts(options.inputs, Option::kInputs, signature.inputs, sites);
    return cut;
  }
  cut.inputs = signature.inputs.Filter([&](const Port& input) {
    Cuts others = CutsAt(signature.inputs);
    others.erase(input.tensor);
    return IdsOf(tree.Needed(TensorsOf(cut.outputs), others)).contains(input.tensor.site.id());
  });
  return cut;
}

Interface InferInterface(CallTree& tree, const ImportOptions& options) {
  const List<Site> sites = tree.root().sites();
  Interface interface;
  interface.inputs = FindPorts(options.inputs, Option::kInputs, {}, sites);
  interface.outputs = options.outputs.empty()
                          ? InferOutputs(tree, interface.inputs)
                          : FindPorts(options.outputs, Option::kOutputs, {}, sites);
  if (options.inputs.empty()) {
    interface.inputs = InferInputs(tree, interface.outputs, options.outputs.empty());
  }
  return interface;
}

}  // namespace liteconv::tensorflow
