// Translates computations into a graph, inlining their calls.
#pragma once

#include <map>

#include "converter/hlo/program.h"
#include "converter/source/import_failures.h"

namespace liteconv::hlo {

// The leaves of what some steps of a computation yield. A leaf that failed has no value.
using StepValues = std::map<int64_t, Values>;

class Walker {
 public:
  Walker(const Program& program, Graph& graph, ImportFailures& failures)
      : program_(program), graph_(&graph), failures_(failures) {}

  const Program& program() const { return program_; }
  Graph& graph() const { return *graph_; }

  // Translates what the `wanted` steps need, as far back as the `given` ones.
  List<Values> Walk(const Computation& computation, const StepValues& given, const Ints& wanted);
  Values Inline(const Computation& computation, const List<Values>& arguments);
  // The same in a subgraph, to which the arguments belong.
  Values InlineInto(Graph& graph, const Computation& computation, const List<Values>& arguments);

 private:
  Values Translate(const Computation& computation, int64_t step, const List<Values>& operands);

  const Program& program_;
  Graph* graph_;
  ImportFailures& failures_;
  List<const Computation*> calls_;
  // A few calls of calls, or loops in loops, can unfold into any number of steps.
  int64_t work_ = 0;
};

}  // namespace liteconv::hlo
