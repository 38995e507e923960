// Translates computations into a graph, inlining their calls.
#pragma once

#include <map>

#include "converter/source/import_failures.h"
#include "converter/xla/ops/idioms.h"
#include "converter/xla/program/program.h"
#include "ir/graph.h"

namespace liteconv::xla {

// The leaves of some instructions' results, by the instruction's position in its computation.
using LeavesByPosition = std::map<int64_t, Values>;

// A leaf that cannot be imported has no value. The walk goes on regardless, to find every failure.
class Walker {
 public:
  Walker(const Program& program, ImportFailures& failures)
      : program_(program), failures_(failures) {}

  // Returns the leaves of the instructions at the `wanted` positions. It translates only what they
  // need, and nothing that only the `given` instructions need.
  List<Values> Walk(Graph& graph, const Computation& computation, const LeavesByPosition& given,
                    const Ints& wanted);

  // Returns the leaves of the computation's result.
  Values Inline(Graph& graph, const Computation& computation, const List<Values>& arguments);

 private:
  Values Translate(Graph& graph, const Instruction& last, const Idiom& idiom,
                   const List<Values>& operands);
  Values Translate(Graph& graph, const Computation& computation, int64_t position,
                   const List<Values>& operands);

  const Program& program_;
  ImportFailures& failures_;
  // The computations that are being inlined, outermost first.
  List<const Computation*> calls_;
  // The instructions and leaves visited so far. It is limited, because a small file with nested
  // calls or loops can unfold into any number of them.
  int64_t work_ = 0;
};

}  // namespace liteconv::xla
