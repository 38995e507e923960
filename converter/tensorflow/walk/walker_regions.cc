// The part of the walker that builds branches and loops.
#include "converter/tensorflow/ops/lists.h"
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/walk/walker.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {
namespace {

// As in Python: a number is true unless it is 0, and any other tensor unless it is empty.
Value Truth(Value x) {
  if (x.rank() > 0) x = DimScalar(x.graph(), DType::kI32, Product(x.shape()));
  return x.dtype() == DType::kBool ? x : NotEqual(x, Scalar(x, 0));
}

// What chooses a branch: a bool for an If, and an index for a Case.
Value Selector(Site site, Value x) { return IsIf(site.op()) ? Truth(x) : x; }

}  // namespace

// Once the selector is imported, it is known which operands the branches need.
void Walker::Decide(Visit& visit) {
  const List<Region>& branches = visit.choice->branches;
  const Value selector = ValueOf(visit.choice->selector);
  const std::optional<Dims> known =
      selector ? KnownDims(Selector(visit.site, selector)) : std::nullopt;
  if (known && known->size() == 1 && IsStatic(*known)) {
    const int64_t index = (*known)[0].size();
    visit.taken = index >= 0 && index < branches.size() ? &branches[index] : &branches.back();
    visit.operands = visit.operands + visit.taken->results;
  } else {
    for (const Region& branch : branches) visit.operands = visit.operands + branch.outside;
  }
}

// NOLINTBEGIN(misc-no-recursion): as deep as regions nest, which is limited.
Values Walker::ImportRegion(Graph& graph, const List<Endpoint>& results, const List<Endpoint>& fed,
                            const Values& values) {
  int64_t depth = 0;
  for (const Walker* each = this; each != nullptr; each = each->outer_) ++depth;
  Require(depth < limits::kNesting, Code::kOverLimit,
          "branches and loops nest deeper than the limit of ", limits::kNesting);
  Walker inner(model_, regions_, graph, failures_, this);
  for (int64_t i = 0; i < fed.size(); ++i) inner.Feed(fed[i], values[i]);
  const std::string origin = graph.origin();
  Values imported = results.Map([&](Endpoint result) { return inner.Import(result); });
  graph.set_origin(origin);
  if (imported.Contains(Value())) throw AlreadyRecorded();
  return imported;
}

Values Walker::BuildChoice(const Visit& visit) {
  if (visit.taken != nullptr) return ValuesOf(visit.taken->results);
  const Value selector = Selector(visit.site, ValueOf(visit.choice->selector));
  ListTypes lists([&](Dim symbol) { return Knows(symbol); });
  const auto builders = visit.choice->branches.Map([&](const Region& branch) -> BranchBuilder {
    return [&](Graph& graph) {
      return lists.Settle(
          ImportRegion(graph, branch.results, branch.outside, ValuesOf(branch.outside)));
    };
  });
  if (selector.dtype() != DType::kBool)
    return lists.Build([&] { return Case(selector, builders); });
  Require(builders.size() == 2, "a bool cannot choose among ", builders.size(), " branches");
  return lists.Build([&] { return If(selector, builders[1], builders[0]); });
}

Values Walker::BuildLoop(const Loop& loop) {
  const Region& region = loop.region;
  const int64_t count = loop.variables.size();
  const auto import = [&](Graph& graph, const List<Endpoint>& results, const Values& state) {
    return ImportRegion(graph, results, loop.variables + region.outside,
                        state + ValuesOf(region.outside));
  };
  ListTypes lists([&](Dim symbol) { return Knows(symbol); });
  const auto condition = [&](Graph& graph, const Values& state) {
    return Truth(import(graph, region.results.Sub(count), state)[0]);
  };
  const auto body = [&](Graph& graph, const Values& state) {
    return lists.Settle(import(graph, region.results.Sub(0, count), state));
  };
  const auto build = [&] {
    return While(lists.Settle(ValuesOf(loop.initial)), condition, body,
                 &region.results.back().site.def());
  };
  return lists.Build(build).Pick(loop.sources);
}
// NOLINTEND(misc-no-recursion)

// A failure ends the building of a region, but not the search for unsupported ops.
void Walker::ReportUnsupportedInside(const Visit& visit) {
  if (visit.taken != nullptr) return;
  for (const Region& region :
       visit.loop != nullptr ? List<Region>{visit.loop->region} : visit.choice->branches) {
    for (const Site site : region.sites) {
      if (OpTable().Find(site.op()) == nullptr) ReportUnsupported(site);
    }
  }
}

bool Walker::Knows(Dim symbol) const {
  for (const Walker* each = this; each != nullptr; each = each->outer_) {
    if (each->graph_.Binds(symbol)) return true;
  }
  return false;
}

}  // namespace liteconv::tensorflow
