#include "converter/tensorflow/assignments.h"

#include "converter/tensorflow/walk/walker.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {

namespace {

// The variable that the site overwrites, if that holds the seed of a Keras dropout.
std::optional<Endpoint> SeedAssignedBy(CallTree& tree, Site site) {
  if (site.op() != "AssignVariableOp") return std::nullopt;
  const Endpoint handle = SourceOf(tree, tree.Operands(site)[0]);
  const std::string& name = AttrOf(handle.site.def(), "shared_name").s();
  return name.find("seed_generator_state") != std::string::npos ? std::optional(handle)
                                                                : std::nullopt;
}

void FeedInputs(Walker& walker, Graph& scratch, const InputTypes& inputs) {
  for (const auto& [tensor, type] : inputs) {
    walker.Feed(tensor, type ? scratch.AddInput(Cat(scratch.inputs().size()), *type) : Value());
  }
}

// Keras 3's recurrent layers draw their dropout masks even when they do not apply them. On JAX the
// seeds are operands of the one module, so only importing them as unknowns shows which are unused.
Cuts UnusedSeeds(SourceModel& model, Regions& regions, const List<Site>& assignments,
                 const List<Endpoint>& outputs, const InputTypes& inputs) {
  Cuts unused;
  absl::flat_hash_map<Endpoint, Value> operands;
  Graph scratch("seeds");
  ImportFailures ignored;
  Walker walker(model, regions, scratch, ignored);
  for (const Site site : assignments) {
    const std::optional<Endpoint> seed = SeedAssignedBy(model.tree, site);
    if (!seed || regions.cuts().contains(*seed) || operands.contains(*seed)) continue;
    if (!regions.IsNeeded(*seed)) {
      unused.insert(*seed);
      continue;
    }
    operands[*seed] = scratch.AddInput(Cat(scratch.inputs().size()),
                                       model.variables.Read(seed->site.def()).type());
    walker.Feed(*seed, operands[*seed]);
  }
  if (operands.empty()) return unused;
  FeedInputs(walker, scratch, inputs);
  for (const Endpoint output : outputs) {
    const Value value = walker.Import(output);
    if (!value) return unused;
    scratch.AddOutput(Cat(scratch.outputs().size()), value);
  }
  scratch.EraseUnused();
  for (const auto& [seed, value] : operands) {
    if (value.uses().empty()) unused.insert(seed);
  }
  return unused;
}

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

// Empty unless the site always replaces its variable by a constant.
std::optional<Tensor> ConstantAssignedBy(SourceModel& model, Site site) {
  if (site.op() != "Assign" && site.op() != "AssignVariableOp") return std::nullopt;
  const Endpoint assigned = model.tree.Operands(site)[1];
  const Cuts none;
  Regions regions(model, {assigned}, none);
  const Guard guard = regions.GuardOf(site);
  if (guard.is_impossible || !guard.outcomes.empty()) return std::nullopt;
  Graph scratch("main op");
  ImportFailures ignored;
  const Value value = Walker(model, regions, scratch, ignored).Import(assigned);
  return value && value.constant() != nullptr ? std::optional(*value.constant()) : std::nullopt;
}

}  // namespace

void RunMainOp(SourceModel& model, const proto::MetaGraphDef& meta_graph) {
  const std::string name = MainOpOf(meta_graph);
  if (name.empty()) return;
  CallTree& tree = model.tree;
  const List<Site> assignments =
      tree.Executed({tree.Find(tree.root(), name)}, {}).Filter([&](Site site) {
        return IsAssignment(site.op()) && tree.Callee(site) == nullptr;
      });
  const auto variables = assignments.Map(
      [&](Site site) { return &SourceOf(tree, tree.Operands(site)[0]).site.def(); });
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

void RejectAssignments(SourceModel& model, const List<Endpoint>& outputs, const InputTypes& inputs,
                       ImportFailures& failures) {
  Cuts cuts;
  for (const auto& input : inputs) cuts.insert(input.first);
  Regions whole(model, outputs, cuts);
  List<Site> assignments = model.tree.Executed(outputs, cuts).Filter([&](Site site) {
    return IsAssignment(site.op()) && model.tree.Callee(site) == nullptr;
  });
  const Cuts unused_seeds = UnusedSeeds(model, whole, assignments, outputs, inputs);
  assignments = assignments.Filter([&](Site site) {
    const std::optional<Endpoint> seed = SeedAssignedBy(model.tree, site);
    return !seed || !unused_seeds.contains(*seed);
  });
  const List<Guard> guards = assignments.Map([&](Site site) { return whole.GuardOf(site); });
  if (assignments.empty()) return;
  List<Endpoint> examined;
  for (const Guard& guard : guards) {
    for (const Outcome outcome : guard.outcomes) examined.push_back(outcome.selector);
  }
  const auto overwrites = [](Site site) { return site.op() == "AssignVariableOp"; };
  for (const Site site : assignments.Filter(overwrites)) examined += model.tree.Operands(site);

  Regions regions(model, examined, cuts);
  Graph scratch("conditions");
  ImportFailures ignored;
  Walker walker(model, regions, scratch, ignored);
  FeedInputs(walker, scratch, inputs);
  // Keras on JAX hands all its statistics to the module, and assigns whatever comes back.
  const auto writes_back_unchanged = [&](Site site) {
    if (!overwrites(site)) return false;
    const auto held = model.tree.Operands(site).Map([&](Endpoint operand) {
      const Value value = walker.Import(operand);
      return value ? value.constant() : nullptr;
    });
    return !held.Contains(nullptr) && held[0]->IsSameView(*held[1]);
  };
  const auto is_ruled_out = [&](Outcome outcome) {
    const Value selector = walker.Import(outcome.selector);
    return selector && selector.type() == Type{DType::kBool, {}} &&
           SplatOf(selector) == 1 - outcome.index;
  };
  for (int64_t i = 0; i < assignments.size(); ++i) {
    if (guards[i].is_impossible || guards[i].outcomes.Any(is_ruled_out) ||
        writes_back_unchanged(assignments[i]))
      continue;
    failures.AddUnsupported(assignments[i].op(), assignments[i].name(),
                            AdviceOn(assignments[i].op()));
  }
}

}  // namespace liteconv::tensorflow
