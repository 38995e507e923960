#include "converter/xla/ops/idioms.h"

#include "converter/xla/ops/division.h"
#include "converter/xla/ops/pattern.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

using namespace pattern;  // NOLINT(google-build-using-namespace)

// Steps back over a broadcast that NumPy's rules would also make.
int64_t Unbroadcast(const Computation& computation, int64_t position) {
  const Instruction& instruction = computation[position];
  const Ints* targets = instruction.Find<Ints>("dimensions");
  if (instruction.opcode != "broadcast" || targets == nullptr || instruction.operands.empty() ||
      instruction.shape.is_tuple) {
    return position;
  }
  const int64_t rank = instruction.shape.leaves[0].sizes.size();
  return *targets == Range(rank - targets->size(), rank) ? instruction.operands[0] : position;
}

Pattern Spread(const Pattern& pattern) {
  return [=](const Computation& computation, int64_t position) {
    return pattern(computation, Unbroadcast(computation, position));
  };
}

// What an earlier part of the pattern has captured.
Pattern Again(const int64_t& captured) {
  return [&captured](const Computation& computation, int64_t position) {
    return Unbroadcast(computation, position) == Unbroadcast(computation, captured);
  };
}

// The condition and the two choices, or nothing if the instruction is no selection. jnp.where is a
// function of its own, which takes any free sizes first.
Ints OperandsOfSelection(const Program& program, const Instruction& instruction) {
  const int64_t first = instruction.operands.size() - 3;
  if (first < 0) return {};
  const bool selects = instruction.opcode == "select" ||
                       (instruction.opcode == "call" && instruction.callees.size() == 1 &&
                        program.computations.contains(instruction.callees[0]) &&
                        Yields(program.Find(instruction.callees[0]),
                               Select(Arg(first), Arg(first + 1), Arg(first + 2))));
  return selects ? instruction.operands.Sub(first) : Ints();
}

}  // namespace

std::optional<Idiom> FindIdiom(const Program& program, const Computation& computation,
                               int64_t position) {
  const Ints selection = OperandsOfSelection(program, computation[position]);
  if (selection.empty()) return std::nullopt;
  // Both idioms correct the result of a division that rounds towards zero.
  const int64_t truncated = selection[2];
  const Instruction& division = computation[truncated];
  const bool is_remainder = division.opcode == "remainder";
  if ((!is_remainder && division.opcode != "divide") || division.operands.size() != 2 ||
      division.shape.is_tuple || division.shape.leaves[0].grid) {
    return std::nullopt;
  }
  const auto selects = [&](const Pattern& condition, const Pattern& corrected) {
    return condition(computation, selection[0]) && corrected(computation, selection[1]);
  };
  const Pattern a = Again(division.operands[0]);
  const Pattern b = Again(division.operands[1]);
  const Pattern result = Again(truncated);
  const Pattern zero = Spread(Number(0));
  const Ints operands = {division.operands[0], Unbroadcast(computation, division.operands[1])};
  if (is_remainder) {
    const Pattern signs_differ =
        Compare("NE", Compare("LT", result, zero), Spread(Compare("LT", b, zero)));
    if (!selects(And(signs_differ, Compare("NE", result, zero)), Apply("add", {result, b})))
      return std::nullopt;
    return Idiom{FlooredRemainder, operands};
  }
  const Pattern signs_differ =
      Compare("NE", Spread(Apply("sign", {a})), Spread(Apply("sign", {b})));
  const Pattern is_inexact = Compare("NE", Apply("remainder", {a, b}), zero);
  const std::optional<DType> dtype = division.shape.leaves[0].dtype;
  if (!dtype || !IsInteger(*dtype) ||
      !selects(And(signs_differ, is_inexact), Apply("subtract", {result, Spread(Number(1))}))) {
    return std::nullopt;
  }
  return Idiom{FlooredQuotient, operands};
}

}  // namespace liteconv::xla
