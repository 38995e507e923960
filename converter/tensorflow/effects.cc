#include "converter/tensorflow/effects.h"

#include <set>

#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/walk/guards.h"
#include "converter/tensorflow/walk/walker.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// The positions of the operands that seed a stateless random op. Empty for any other op.
Ints SeedOperands(const std::string& op) {
  if (!op.starts_with("Stateless") || IsIf(op) || IsCase(op) || IsWhile(op) ||
      OpTable().Find(op) == nullptr) {
    return {};
  }
  if (op == "StatelessMultinomial") return {2};
  return op.ends_with("V2") || op == "StatelessShuffle" ? Ints{1, 2, 3} : Ints{1};
}

// The ids of the nodes that give `seeds` something new in each call. Empty if an input has a say.
std::set<int64_t> FreshSources(CallTree& tree, List<Endpoint> seeds,
                               const std::set<int64_t>& assigned) {
  std::set<int64_t> sources;
  for (Cuts seen; !seeds.empty();) {
    const Endpoint tensor = tree.Enter(seeds.back(), {});
    seeds.pop_back();
    if (!seen.insert(tensor).second) continue;
    const Site site = tensor.site;
    if (site.op() == "Placeholder" || !tree.Subroutines(site).empty()) return {};
    const List<Endpoint> operands = tree.Operands(site);
    if (site.op() == "ReadVariableOp" || site.op().starts_with("Rng")) {
      if (assigned.contains(SourceOf(tree, operands[0]).site.id())) sources.insert(site.id());
    } else if (site.op().starts_with("Random")) {
      sources.insert(site.id());
    } else {
      seeds += operands;
    }
  }
  return sources;
}

// The nodes of one frame, each after its inputs. Where that leaves a choice, those that `changes`
// holds for come last. Nodes on a cycle are left out.
List<Site> InOrderOfEffects(const Frame& frame, const std::function<bool(Site)>& changes) {
  const List<Site> sites = frame.sites();
  Ints waiting(sites.size(), 0);
  List<Ints> users(sites.size());
  for (const Site site : sites) {
    for (const std::string& input : site.def().input()) {
      const auto source = frame.body.node_positions.find(TensorName(input).node);
      if (source == frame.body.node_positions.end() ||
          sites[source->second].op() == "NextIteration")
        continue;
      users[source->second].push_back(site.index);
      ++waiting[site.index];
    }
  }
  std::set<std::pair<bool, int64_t>> ready;
  for (const Site site : sites) {
    if (waiting[site.index] == 0) ready.emplace(changes(site), site.index);
  }
  List<Site> order;
  while (!ready.empty()) {
    const int64_t next = ready.extract(ready.begin()).value().second;
    order.push_back(sites[next]);
    for (const int64_t user : users[next]) {
      if (--waiting[user] == 0) ready.emplace(changes(sites[user]), user);
    }
  }
  return order;
}

// NOLINTBEGIN(misc-no-recursion): as deep as calls nest, which is limited.
class VariableThreader {
 public:
  VariableThreader(CallTree& tree, const Call& call, const List<Site>& variables,
                   Rewiring& rewiring, ImportFailures& failures)
      : tree_(tree), variables_(variables), rewiring_(rewiring), failures_(failures) {
    for (int64_t i = 0; i < variables.size(); ++i) positions_[variables[i].id()] = i;
    for (Site site : call.executed) {
      while (reached_.insert(site.id()).second && site.frame->depth > 0) site = site.frame->caller;
    }
  }

  void Add(const Assignment& assignment) {
    Site site = assignment.site;
    if (OpTable().Find(site.op()) == nullptr) {
      return failures_.AddUnsupported(site.op(), site.name(), AdviceOn(site.op()));
    }
    const Ints changed =
        VariablesAssignedBy(tree_, site).Map([&](Site each) { return PositionOf(each); });
    if (assignment.is_switched || changed.Contains(-1)) return RefuseOldControlFlow(site);
    for (;; site = site.frame->caller) {
      changed_by_[site.id()].insert(changed.begin(), changed.end());
      if (site.frame->depth == 0) break;
    }
    ever_changed_.insert(changed.begin(), changed.end());
  }

  // `values` are those of the variables before the frame runs, and then after it.
  void Thread(const Frame& frame, List<Endpoint>& values) {
    const auto changes = [&](Site site) { return changed_by_.contains(site.id()); };
    for (const Site site : InOrderOfEffects(frame, changes)) {
      if (!reached_.contains(site.id())) continue;
      if (const Frame* callee = tree_.Callee(site)) {
        Thread(*callee, values);
      } else if (IsWhile(site.op())) {
        ThreadLoop(site, values);
      } else if (IsIf(site.op()) || IsCase(site.op())) {
        ThreadBranches(site, values);
      } else {
        ThreadNode(site, values);
      }
    }
  }

 private:
  int64_t PositionOf(Site variable) const {
    const auto found = positions_.find(variable.id());
    return found == positions_.end() ? -1 : found->second;
  }

  Ints ChangedBy(Site site) const {
    const auto found = changed_by_.find(site.id());
    return found == changed_by_.end() ? Ints() : Ints::From(found->second);
  }

  void RefuseAt(Site site, std::string_view reason, const Advice& advice) {
    failures_.AddRefusal(
        Diagnostic::Of({Code::kUnsupportedNode, SourceNode{site.name()}, "node ",
                        Quote(site.name()), ", ", site.op(), ": ", reason, advice}));
  }

  void RefuseOldControlFlow(Site site) {
    RefuseAt(
        site,
        "a variable that changes cannot be passed on by this node, or be used in a branch or a "
        "loop of TensorFlow 1",
        Advice("export the model with training=False, or with control flow v2"));
  }

  // The changed variables become further results of the node.
  void YieldFrom(Site site, const Frame& frame, List<Endpoint>& values) const {
    int64_t output = frame.body.function->signature().output_arg_size();
    for (const int64_t variable : ChangedBy(site)) values[variable] = {site, output++};
  }

  void ThreadBranches(Site site, List<Endpoint>& values) {
    const List<const Frame*> branches = tree_.Subroutines(site);
    for (const Frame* branch : branches) {
      List<Endpoint> inside = values;
      Thread(*branch, inside);
      rewiring_.more_results[branch] = inside.Pick(ChangedBy(site));
    }
    if (!branches.empty()) YieldFrom(site, *branches.back(), values);
  }

  void ThreadLoop(Site site, List<Endpoint>& values) {
    const List<const Frame*> frames = tree_.Subroutines(site);
    const List<Endpoint> operands = tree_.Operands(site) + values.Pick(ChangedBy(site));
    rewiring_.operands[site.id()] = operands;
    YieldFrom(site, *frames[1], values);
    List<Endpoint> inside = values;
    Thread(*frames[0], inside);
    if (inside != values) {
      RefuseAt(site, "its condition changes a variable", Advice("move that into the loop's body"));
    }
    Thread(*frames[1], inside);
    rewiring_.more_results[frames[1]] = inside.Pick(ChangedBy(site));
  }

  void ThreadNode(Site site, List<Endpoint>& values) {
    const auto rewired = rewiring_.operands.find(site.id());
    List<Endpoint> operands =
        rewired != rewiring_.operands.end() ? rewired->second : tree_.Operands(site);
    Ints used;
    for (Endpoint& operand : operands) {
      const int64_t variable = PositionOf(SourceOf(tree_, operand).site);
      if (variable < 0) continue;
      used.push_back(variable);
      operand = values[variable];
      // What lies behind these reads the variable later, and would get its value of now.
      const bool hands_on =
          IsEnter(site.op()) || IsSwitch(site.op()) ||
          (variables_[variable].op() == "VarHandleOp" && site.op() == "IdentityN");
      if (hands_on && ever_changed_.contains(variable)) RefuseOldControlFlow(site);
    }
    if (used.empty()) return;
    rewiring_.operands[site.id()] = operands;
    if (!changed_by_.contains(site.id())) return;
    for (int64_t i = 0; i < OpTable().Find(site.op())->traits.assigned; ++i)
      values[used[i]] = {site, i};
  }

  CallTree& tree_;
  const List<Site>& variables_;
  Rewiring& rewiring_;
  ImportFailures& failures_;
  // These go by the ids of nodes. The second has those that run, and the calls around them.
  absl::flat_hash_map<int64_t, int64_t> positions_;
  absl::flat_hash_set<int64_t> reached_;
  absl::flat_hash_map<int64_t, std::set<int64_t>> changed_by_;
  std::set<int64_t> ever_changed_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Rewiring RewireTablesAndSeeds(CallTree& tree, const List<Site>& executed) {
  Rewiring rewiring;
  List<Site> seeded;
  for (const Site site : executed) {
    if (!SeedOperands(site.op()).empty()) seeded.push_back(site);
    if (site.op() != "LookupTableFindV2" && site.op() != "LookupTableSizeV2") continue;
    const List<Endpoint> operands = tree.Operands(site);
    const Site table = SourceOf(tree, operands[0]).site;
    if (table.op() != "HashTableV2") continue;
    rewiring.operands[site.id()] = List<Endpoint>{{table, 0}, {table, 1}} + operands.Sub(1);
  }
  if (seeded.empty()) return rewiring;

  std::set<int64_t> assigned;
  for (const Site site : executed) {
    if (!IsAssignment(site.op()) || tree.Callee(site) != nullptr) continue;
    for (const Site variable : VariablesAssignedBy(tree, site)) assigned.insert(variable.id());
  }
  std::map<std::set<int64_t>, List<Site>> by_source;
  for (const Site site : seeded) {
    const List<Endpoint> seeds = tree.Operands(site).Pick(SeedOperands(site.op()));
    by_source[FreshSources(tree, seeds, assigned)].push_back(site);
  }
  for (const auto& [sources, sites] : by_source) {
    // Ops that share a seed draw the same numbers, which two generators would not.
    if (sources.empty() || sites.size() > 1) continue;
    const List<Endpoint> operands = tree.Operands(sites[0]);
    rewiring.operands[sites[0].id()] =
        operands.Pick(OtherAxes(SeedOperands(sites[0].op()), operands.size()));
  }
  return rewiring;
}

List<Endpoint> RewireVariables(CallTree& tree, const Call& call,
                               const List<Assignment>& assignments, const List<Site>& variables,
                               Rewiring& rewiring, ImportFailures& failures) {
  List<Endpoint> values = variables.Map([](Site variable) { return Endpoint{variable}; });
  if (assignments.empty()) return values;
  VariableThreader threader(tree, call, variables, rewiring, failures);
  for (const Assignment& assignment : assignments) threader.Add(assignment);
  threader.Thread(tree.root(), values);
  return values;
}

}  // namespace liteconv::tensorflow
