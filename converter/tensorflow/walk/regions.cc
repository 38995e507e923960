#include "converter/tensorflow/walk/regions.h"

#include <set>

#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

bool IsChoice(const std::string& op) { return IsIf(op) || IsCase(op); }

bool IsWithin(Site site, const List<const Frame*>& frames) {
  for (const Frame* frame = site.frame; frame != nullptr; frame = frame->caller.frame) {
    if (frames.Contains(frame)) return true;
  }
  return false;
}

Endpoint OperandAt(const CallTree& tree, Site site, int64_t index) {
  const List<Endpoint> operands = tree.Operands(site);
  if (index >= operands.size()) {
    Refuse(Code::kDamagedFile, SourceNode{site.name()}, "node ", Quote(site.name()), ", ",
           site.op(), ", has too few operands");
  }
  return operands[index];
}

void RequireAcyclic(const Region& region, const List<Endpoint>& outputs) {
  const Cuts ends(outputs.begin(), outputs.end());
  for (const Site site : region.sites) {
    if (ends.contains(Endpoint{site}))
      Refuse(Code::kDamagedFile, SourceNode{site.name()}, "the graph has a cycle through node ",
             Quote(site.name()));
  }
}

}  // namespace

List<Endpoint> Regions::Entered(const List<Endpoint>& tensors) {
  return tensors.Map([&](Endpoint tensor) { return model_.tree.Enter(tensor, cuts_); });
}

// What one output is computed from, inside the node's functions too.
List<Endpoint> Regions::Sources(Endpoint tensor) {
  CallTree& tree = model_.tree;
  const Site site = tensor.site;
  if (IsWhile(site.op())) {
    const List<const Frame*>& frames = tree.Subroutines(site);
    return {OperandAt(tree, site, tensor.output), tree.Result(*frames[0], 0),
            tree.Result(*frames[1], tensor.output)};
  }
  if (!IsChoice(site.op())) return tree.Operands(site);
  const auto result = [&](const Frame* frame) { return tree.Result(*frame, tensor.output); };
  return tree.Subroutines(site).Map(result) + List<Endpoint>{OperandAt(tree, site, 0)};
}

Guards& Regions::Survey() {
  if (guards_) return *guards_;
  List<Site> sites;
  absl::flat_hash_set<int64_t> ids;
  for (List<Endpoint> pending = outputs_; !pending.empty();) {
    const Endpoint tensor = model_.tree.Enter(pending.back(), cuts_);
    pending.pop_back();
    if (cuts_.contains(tensor) || !needed_.insert(tensor).second) continue;
    if (ids.insert(tensor.site.id()).second) sites.push_back(tensor.site);
    for (const Endpoint source : Sources(tensor)) pending.push_back(source);
  }
  Guards& guards = guards_.emplace(model_, cuts_, sites);
  for (const Site site : sites) Group(guards, site);
  return guards;
}

void Regions::Group(Guards& guards, Site site) {
  const auto loop_of = [&](const LoopMerge& variable) {
    const List<Site>& entrances = guards.Entrances(variable.enter.site);
    if (cuts_.contains(variable.enter) || entrances.empty()) {
      Refuse(Code::kOptionMismatch, SourceNode{site.name()}, Option::kInputs,
             " cuts the loop around node ", Quote(site.name()), Advice("name a tensor before it"));
    }
    return entrances[0].id();
  };
  Ints key;
  if (site.op() == "Exit") {
    key = {loop_of(guards.SourceOf(site))};
  } else if (const std::optional<LoopMerge> variable = guards.AsLoopMerge(site)) {
    variables_[loop_of(*variable)].push_back(*variable);
  } else if (const std::optional<Junction> junction = AsJunction(guards, site)) {
    const Guard guard = guards.Of({site});
    key = {site.frame->first_id, junction->selector.site.id(), junction->selector.output,
           junction->operands.size(), guard.stage};
    std::set<Ints> context;
    for (const Outcome each : guard.outcomes)
      context.insert({each.selector.site.id(), each.selector.output, each.index});
    for (const Ints& each : context) key = key + each;
  }
  if (key.empty()) return;
  keys_[site.id()] = key;
  groups_[key].push_back({site});
}

// Empty unless the node is a Merge of which one selector picks the operand.
std::optional<Regions::Junction> Regions::AsJunction(Guards& guards, Site site) {
  if (site.op() != "Merge") return std::nullopt;
  const List<Endpoint> operands = guards.PossibleOperands(site);
  if (operands.size() < 2) return std::nullopt;
  for (const Outcome candidate : guards.Of(operands[0]).outcomes) {
    const Ints indices = operands.Map([&](Endpoint operand) -> int64_t {
      for (const Outcome outcome : guards.Of(operand).outcomes) {
        if (outcome.selector == candidate.selector) return outcome.index;
      }
      return -1;
    });
    if (IsPermutation(indices))
      return Junction{candidate.selector, operands.Pick(Inverse(indices))};
  }
  return std::nullopt;
}

// The needed outputs of the branch or loop that the node ends. Empty if it ends none.
List<Endpoint> Regions::Siblings(Site site) {
  const std::string& op = site.op();
  if (op == "Merge" || op == "Exit") {
    Survey();
    const auto key = keys_.find(site.id());
    return key == keys_.end() ? List<Endpoint>() : groups_[key->second];
  }
  if (!IsChoice(op) && !IsWhile(op)) return {};
  Survey();
  const List<const Frame*>& frames = model_.tree.Subroutines(site);
  if (frames.empty())
    Refuse(Code::kDamagedFile, SourceNode{site.name()}, "node ", Quote(site.name()), ", ", op,
           ", has no branches");
  return Range(model_.tree.ResultCount(*frames.back()))
      .Map([&](int64_t output) {
        return Endpoint{site, output};
      })
      .Filter([&](Endpoint output) { return needed_.contains(output); });
}

Region Regions::Collect(const List<Endpoint>& results, const List<Endpoint>& variables,
                        const std::function<bool(Endpoint)>& is_inside) {
  Region region{Entered(results)};
  Cuts seen(variables.begin(), variables.end());
  for (List<Endpoint> pending = region.results; !pending.empty();) {
    const Endpoint tensor = model_.tree.Enter(pending.back(), cuts_);
    pending.pop_back();
    if (!seen.insert(tensor).second) continue;
    model_.CountVisit();
    const Site site = tensor.site;
    if (cuts_.contains(tensor) || !is_inside(tensor)) {
      region.outside.push_back(tensor);
      continue;
    }
    region.sites.push_back(site);
    const List<Endpoint> sources =
        site.op() == "Merge" ? Survey().PossibleOperands(site) : Sources(tensor);
    for (const Endpoint each : sources + Siblings(site)) pending.push_back(each);
  }
  return region;
}

Choice Regions::ChoiceOfFunctions(const List<Endpoint>& outputs) {
  CallTree& tree = model_.tree;
  const Site site = outputs[0].site;
  const auto branch = [&](const Frame* frame) {
    return Collect(outputs.Map([&](Endpoint each) { return tree.Result(*frame, each.output); }), {},
                   [&](Endpoint tensor) { return IsWithin(tensor.site, {frame}); });
  };
  return {tree.Enter(OperandAt(tree, site, 0), cuts_), tree.Subroutines(site).Map(branch), outputs};
}

Choice Regions::ChoiceOfMerges(const List<Endpoint>& merges) {
  Guards& guards = Survey();
  const List<Junction> junctions = merges.Map(
      [&](Endpoint merge) { return AsJunction(guards, merge.site).value_or(Junction()); });
  const Endpoint selector = junctions[0].selector;
  const auto branch = [&](int64_t index) {
    Region region =
        Collect(junctions.Map([&](const Junction& each) { return each.operands[index]; }), {},
                [&](Endpoint tensor) {
                  return guards.Of(tensor).outcomes.Contains({selector, index});
                });
    RequireAcyclic(region, merges);
    return region;
  };
  return {model_.tree.Enter(selector, cuts_), Range(junctions[0].operands.size()).Map(branch),
          merges};
}

Loop Regions::LoopOfFunctions(const List<Endpoint>& outputs) {
  CallTree& tree = model_.tree;
  const Site site = outputs[0].site;
  const List<const Frame*>& frames = tree.Subroutines(site);
  List<Endpoint> results =
      outputs.Map([&](Endpoint each) { return tree.Result(*frames[1], each.output); });
  results.push_back(tree.Result(*frames[0], 0));
  return {outputs,
          Entered(outputs.Map([&](Endpoint each) { return OperandAt(tree, site, each.output); })),
          Collect(results, outputs, [&](Endpoint tensor) { return IsWithin(tensor.site, frames); }),
          outputs, Range(outputs.size())};
}

Loop Regions::LoopOfExits(const List<Endpoint>& exits) {
  const CallTree& tree = model_.tree;
  Guards& guards = Survey();
  Loop loop{.outputs = exits};
  List<Endpoint> results;
  for (const LoopMerge& variable : variables_[keys_[exits[0].site.id()][0]]) {
    loop.variables.push_back({variable.merge});
    loop.initial.push_back(variable.enter);
    results.push_back(variable.next);
  }
  const auto condition = [&](Endpoint exit) {
    return OperandAt(tree, OperandAt(tree, exit.site, 0).site, 1);
  };
  results.push_back(condition(exits[0]));
  for (const Endpoint exit : exits) {
    loop.sources.push_back(loop.variables.IndexOf({guards.SourceOf(exit.site).merge}));
    if (condition(exit) != results.back() || loop.sources.back() < 0) {
      Refuse(Code::kOptionMismatch, SourceNode{exit.site.name()}, "the loop that ends in node ",
             Quote(exit.site.name()), " is cut by ", Option::kInputs, ", or shares ",
             "its frame_name with another");
    }
  }
  const List<Site>* entrances = &guards.Entrances(loop.initial[0].site);
  loop.region = Collect(results, loop.variables, [&](Endpoint tensor) {
    return !IsEnter(tensor.site.op()) || &guards.Entrances(tensor.site) != entrances;
  });
  RequireAcyclic(loop.region, exits);
  return loop;
}

template <typename T>
const T* Regions::FindOrMake(absl::node_hash_map<int64_t, T>& known, Site site,
                             T (Regions::*make)(const List<Endpoint>&)) {
  const List<Endpoint> outputs = Siblings(site);
  if (outputs.empty()) return nullptr;
  const int64_t id = outputs[0].site.id();
  if (!known.contains(id)) known.emplace(id, (this->*make)(outputs));
  return &known.at(id);
}

const Choice* Regions::ChoiceAt(Site site) {
  if (site.op() == "Merge") return FindOrMake(choices_, site, &Regions::ChoiceOfMerges);
  return IsChoice(site.op()) ? FindOrMake(choices_, site, &Regions::ChoiceOfFunctions) : nullptr;
}

const Loop* Regions::LoopAt(Site site) {
  if (site.op() == "Exit") return FindOrMake(loops_, site, &Regions::LoopOfExits);
  return IsWhile(site.op()) ? FindOrMake(loops_, site, &Regions::LoopOfFunctions) : nullptr;
}

List<Endpoint> Regions::Operands(Site site) {
  if (IsSwitch(site.op())) return Entered({OperandAt(model_.tree, site, 0)});
  if (site.op() != "Merge") return Entered(model_.tree.Operands(site));
  if (Survey().AsLoopMerge(site)) {
    Refuse(Code::kOptionMismatch, SourceNode{site.name()}, "node ", Quote(site.name()),
           " is a variable of a loop, but is read from outside it",
           Advice(Option::kOutputs, " can only name what follows the loop's Exit"));
  }
  const List<Endpoint> operands = Survey().PossibleOperands(site);
  if (operands.size() != 1) {
    Refuse(Code::kUnsupportedNode, SourceNode{site.name()}, "node ", Quote(site.name()),
           ", a Merge, does not join the branches of one condition");
  }
  return Entered(operands);
}

bool Regions::IsNeeded(Endpoint tensor) {
  Survey();
  return needed_.contains(tensor);
}

Guard Regions::GuardOf(Site site) {
  Guard guard = Survey().Of({site});
  for (const Frame* frame = site.frame; frame->depth > 0; frame = frame->caller.frame) {
    if (!IsIf(frame->caller.op())) continue;
    guard.outcomes.push_back({OperandAt(model_.tree, frame->caller, 0),
                              model_.tree.Subroutines(frame->caller).IndexOf(frame)});
  }
  return guard;
}

}  // namespace liteconv::tensorflow
