#include "converter/source/import_notes.h"

#include <set>
#include <utility>

#include "ir/base/context.h"
#include "ir/ops/movement.h"

namespace liteconv {
namespace {

struct ImportNotes {
  std::set<std::string> texts;
  List<Diagnostic> notes;
};

}  // namespace

void WarnOfNode(const Graph& graph, const Diagnostic& warning) {
  auto& [texts, notes] = Context::Current().table<ImportNotes>();
  if (!texts.insert(warning.text.Worded(nullptr)).second) return;
  notes.push_back(
      Diagnostic::Of({SourceNode{graph.origin()}, "node ", Quote(graph.origin()), ' ', warning}));
}

List<Diagnostic> TakeImportNotes() {
  return std::exchange(Context::Current().table<ImportNotes>(), {}).notes;
}

Value SqueezeAll(Value x) {
  if (x.shape().Any([](Dim dim) { return !dim.is_static() && dim.lowest() <= 1; })) {
    WarnOfNode(x.graph(),
               Diagnostic::Of({Code::kAmbiguousOp,
                               "drops every axis of size 1, but here a free size keeps its axis "
                               "even when it is 1",
                               Advice("name the axes in the source, or fix the size with ",
                                      Option::kShapes)}));
  }
  return Reshape(x, x.shape().Filter([](Dim dim) { return dim != 1; }));
}

}  // namespace liteconv
