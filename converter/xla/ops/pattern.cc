#include "converter/xla/ops/pattern.h"

#include <cmath>

namespace liteconv::xla::pattern {
namespace {

bool IsSameNumber(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

Pattern Arg(int64_t number) {
  return [=](const Computation& computation, int64_t position) {
    return number < computation.parameters.size() &&
           computation.parameters[number].position == position;
  };
}

Pattern Number(double value) {
  return [=](const Computation& computation, int64_t position) {
    if (computation[position].opcode != "constant") return false;
    const auto* literals = computation[position].Find<List<Literal>>("value");
    if (literals == nullptr || literals->size() != 1) return false;
    const Literal& literal = literals->front();
    const bool is_one_number =
        literal.type.dtype && !literal.type.is_complex &&
        !computation[position].shape.leaves[0].grid &&
        (literal.type.sizes.AllAre(1) || (literal.is_splat && !literal.type.sizes.Contains(0)));
    return is_one_number && IsSameNumber(ToTensor(literal).Head(1).values<double>()[0], value);
  };
}

Pattern Capture(int64_t& position) {
  return [&position](const Computation& /*computation*/, int64_t found) {
    position = found;
    return true;
  };
}

Pattern Apply(std::string_view opcode, List<Pattern> operands) {
  return
      [opcode, operands = std::move(operands)](const Computation& computation, int64_t position) {
        const Instruction& instruction = computation[position];
        if (instruction.opcode != opcode || instruction.operands.size() != operands.size()) {
          return false;
        }
        for (int64_t i = 0; i < operands.size(); ++i) {
          if (!operands[i](computation, instruction.operands[i])) return false;
        }
        return true;
      };
}

Pattern Compare(std::string_view direction, const Pattern& lhs, const Pattern& rhs) {
  return [direction, compares = Apply("compare", {lhs, rhs})](const Computation& computation,
                                                              int64_t position) {
    const auto* found = computation[position].Find<std::string>("comparison_direction");
    return found != nullptr && *found == direction && compares(computation, position);
  };
}

Pattern And(const Pattern& lhs, const Pattern& rhs) { return Apply("and", {lhs, rhs}); }
Pattern Or(const Pattern& lhs, const Pattern& rhs) { return Apply("or", {lhs, rhs}); }

Pattern Select(const Pattern& condition, const Pattern& if_true, const Pattern& if_false) {
  return Apply("select", {condition, if_true, if_false});
}

bool Yields(const Computation& computation, const Pattern& pattern) {
  return pattern(computation, computation.root);
}

bool CombinesWith(const Computation& computation, std::string_view opcode) {
  return Yields(computation, Apply(opcode, {Arg(0), Arg(1)})) ||
         Yields(computation, Apply(opcode, {Arg(1), Arg(0)}));
}

}  // namespace liteconv::xla::pattern
