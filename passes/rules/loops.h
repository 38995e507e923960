// What rules ask about a `while` node.
#pragma once

#include <optional>

#include "ir/ops/control_flow.h"
#include "ir/ops/inline.h"

namespace liteconv {

// How many operands are state.
inline int64_t StateCount(const Node& loop) { return loop[kTypes].size(); }
// An operand as the body gets it, and a state as the body hands it on.
inline Value InBody(const Node& loop, int64_t operand) {
  return loop[kBody]->inputs()[operand]->result();
}
inline Value NextState(const Node& loop, int64_t state) {
  return loop[kBody]->outputs()[state]->operand(0);
}
// The operand that a value of the condition or the body stands for; -1 if it is computed.
int64_t OperandFor(Value value);

// Whether a state is an integer scalar that counts 0, 1, 2, ...
bool IsCounter(const Node& loop, int64_t state);
// The counter, or a fixed number less the counter: an index that takes each row once.
struct RowIndex {
  // Of the first iteration.
  Dim first;
  bool backwards;
};
std::optional<RowIndex> AsRowIndex(const Node& loop, Value index);
// The bound of a loop that runs while its counter is less.
std::optional<Dim> CounterLimit(const Node& loop);
// The captured sequence of which `value` is a row, if the loop goes through its rows in turn.
Value SequenceOf(const Node& loop, Value value);

// The states on which `states` and the condition depend, with those themselves, in order.
Ints NeededStates(const Node& loop, const Ints& states);

// The results of a loop like this one, in whose body `replace` has its say.
Values RebuildLoop(const Node& loop, const Replacer& replace);

}  // namespace liteconv
