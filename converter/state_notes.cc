#include "converter/state_notes.h"

#include "absl/container/flat_hash_set.h"
#include "ir/state.h"

namespace liteconv {
namespace {

std::string FirstFew(const List<Variable>& variables) {
  constexpr int64_t kMostNamed = 4;
  const int64_t count = std::min(variables.size(), kMostNamed);
  return Cat(
      Join(variables.Sub(0, count).Map([](const Variable& each) { return Quote(each.name); }),
           ", "),
      variables.size() > count ? Cat(" and ", variables.size() - count, " more") : "");
}

// The variables on which a data output of some call depends.
std::set<std::string> HeededVariables(const Model& model) {
  List<const Node*> pending;
  std::multimap<std::string, const Node*> assignments;
  for (const auto& graph : model.graphs) {
    for (const Node* output : graph->outputs()) {
      IsState(*output) ? void(assignments.emplace(output->name(), output))
                       : pending.push_back(output);
    }
    for (const Node* size : graph->sizes()) pending.push_back(size);
  }
  std::set<std::string> heeded;
  for (absl::flat_hash_set<const Node*> seen; !pending.empty();) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (!seen.insert(&node).second) continue;
    for (const Value operand : node.operands()) pending.push_back(&operand.node());
    if (!IsState(node) || !heeded.insert(node.name()).second) continue;
    for (auto [each, end] = assignments.equal_range(node.name()); each != end; ++each) {
      pending.push_back(each->second);
    }
  }
  return heeded;
}

}  // namespace

List<Diagnostic> NotesOnState(const Model& model) {
  const List<Variable> variables = model.variables();
  if (variables.empty()) return {};
  const bool are_zeros =
      variables.All([](const Variable& each) { return each.initial.Splat() == 0; });
  List<Diagnostic> notes = {
      model.has_explicit_state
          ? Diagnostic::Of(
                {Code::kState, "the state is in the inputs and outputs ", FirstFew(variables),
                 ", and starts ", are_zeros ? "at zero" : "as the file's metadata says",
                 Advice("feed each output to the next call's input of its name, if there is one")})
          : Diagnostic::Of({Code::kState, "the model keeps its state between calls, in ",
                            FirstFew(variables),
                            Advice(Setting{Option::kState, "explicit"}, " hands it to the app")})};
  const std::set<std::string> heeded = HeededVariables(model);
  // Counters of steps and of random draws are no sign of a mistake.
  const List<Variable> idle = variables.Filter([&](const Variable& each) {
    return !heeded.contains(each.name) && IsFloat(each.initial.dtype()) && each.initial.rank() > 0;
  });
  if (idle.empty()) return notes;
  notes.push_back(
      Diagnostic::Of({Code::kUnreadState, "no output depends on ", FirstFew(idle),
                      ", which the model assigns, as a batch normalization does while it trains",
                      Advice("if so, export the model with training=False")}));
  return notes;
}

}  // namespace liteconv
