#include "converter/tensorflow/assignments.h"

#include "converter/tensorflow/walker.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {

void RejectAssignments(Model& model, const List<Endpoint>& outputs, const Cuts& cuts,
                       ImportFailures& failures) {
  const List<Site> assignments = model.tree.Executed(outputs, cuts).Filter([&](Site site) {
    return IsAssignment(site.op()) && model.tree.Callee(site) == nullptr;
  });
  Regions whole(model, outputs, cuts);
  const List<Guard> guards = assignments.Map([&](Site site) { return whole.GuardOf(site); });
  List<Endpoint> selectors;
  for (const Guard& guard : guards) {
    for (const Outcome outcome : guard.outcomes) selectors.push_back(outcome.selector);
  }

  Regions regions(model, selectors, cuts);
  Graph scratch("conditions");
  ImportFailures ignored;
  Walker walker(model, regions, scratch, ignored);
  for (const Endpoint cut : cuts) walker.Feed(cut, {});
  const auto is_ruled_out = [&](Outcome outcome) {
    const Value selector = walker.Import(outcome.selector);
    return selector && selector.type() == Type{DType::kBool, {}} &&
           SplatOf(selector) == 1 - outcome.index;
  };
  for (int64_t i = 0; i < assignments.size(); ++i) {
    if (guards[i].is_impossible || guards[i].outcomes.Any(is_ruled_out)) continue;
    failures.AddUnsupported(assignments[i].op(), assignments[i].name(),
                            AdviceOn(assignments[i].op()));
  }
}

}  // namespace liteconv::tensorflow
