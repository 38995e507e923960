#include "converter/tensorflow/assignments.h"

#include "converter/source/import_failures.h"
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/walk/walker.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {

namespace {

int64_t IfsAround(Site site) {
  int64_t count = 0;
  for (; site.frame->depth > 0; site = site.frame->caller)
    count += IsIf(site.frame->caller.op()) ? 1 : 0;
  return count;
}

// The variable that the site changes, if that is the seed of a generator, such as a Keras
// dropout's.
std::optional<Endpoint> SeedAssignedBy(CallTree& tree, Site site) {
  if (site.op().starts_with("Rng")) return SourceOf(tree, tree.Operands(site)[0]);
  if (site.op() != "AssignVariableOp") return std::nullopt;
  const Endpoint handle = SourceOf(tree, tree.Operands(site)[0]);
  const std::string& name = AttrOf(handle.site.def(), "shared_name").s();
  return name.find("seed_generator_state") != std::string::npos ? std::optional(handle)
                                                                : std::nullopt;
}

void FeedInputs(Walker& walker, Graph& scratch, const Call& call) {
  for (const auto& [tensor, type] : call.inputs) {
    walker.Feed(tensor, type ? scratch.AddInput(Cat(scratch.inputs().size()), *type) : Value());
  }
}

// Keras 3's recurrent layers draw their dropout masks even when they do not apply them. On JAX the
// seeds are operands of the one module, so only importing them as unknowns shows which are unused.
Cuts UnusedSeeds(SourceModel& model, Regions& regions, const List<Site>& assignments,
                 const Call& call) {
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
  FeedInputs(walker, scratch, call);
  for (const Endpoint output : call.outputs) {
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

}  // namespace

Cuts Call::cuts() const {
  Cuts all;
  for (const auto& input : inputs) all.insert(input.first);
  return all;
}

List<Site> VariablesAssignedBy(CallTree& tree, Site assignment) {
  const OpRow* row = OpTable().Find(assignment.op());
  return tree.Operands(assignment)
      .Sub(0, row != nullptr ? row->traits.assigned : 1)
      .Map([&](Endpoint handle) { return SourceOf(tree, handle).site; });
}

List<Assignment> EffectiveAssignments(SourceModel& model, const Call& call,
                                      const List<Site>& changing) {
  List<Site> sites = call.executed.Filter(
      [&](Site site) { return IsAssignment(site.op()) && model.tree.Callee(site) == nullptr; });
  if (sites.empty()) return {};
  const Cuts cuts = call.cuts();
  Regions whole(model, call.outputs, cuts);
  const Cuts unused_seeds = UnusedSeeds(model, whole, sites, call);
  sites = sites.Filter([&](Site site) {
    const std::optional<Endpoint> seed = SeedAssignedBy(model.tree, site);
    return !seed || !unused_seeds.contains(*seed);
  });
  const List<Guard> guards = sites.Map([&](Site site) { return whole.GuardOf(site); });

  List<Endpoint> examined;
  for (const Guard& guard : guards) {
    for (const Outcome outcome : guard.outcomes) examined.push_back(outcome.selector);
  }
  const auto overwrites = [](Site site) { return site.op() == "AssignVariableOp"; };
  for (const Site site : sites.Filter(overwrites)) examined += model.tree.Operands(site);
  Regions regions(model, examined, cuts);
  Graph scratch("conditions");
  ImportFailures ignored;
  Walker walker(model, regions, scratch, ignored);
  FeedInputs(walker, scratch, call);
  for (const Site variable : changing) {
    if (!cuts.contains(Endpoint{variable})) walker.Feed({variable}, Value());
  }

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
  List<Assignment> effective;
  for (int64_t i = 0; i < sites.size(); ++i) {
    if (guards[i].is_impossible || guards[i].outcomes.Any(is_ruled_out) ||
        writes_back_unchanged(sites[i]))
      continue;
    effective.push_back({sites[i], guards[i].outcomes.size() > IfsAround(sites[i])});
  }
  return effective;
}

}  // namespace liteconv::tensorflow
