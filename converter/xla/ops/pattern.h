// Patterns over the scalar computations that reductions, scatters and sorts call. The IR has no op
// that takes such a function, so the importer has to recognise which one it is.
//
//   using namespace pattern;
//   const Pattern larger = Select(Compare("GT", Arg(0), Arg(1)), Arg(0), Arg(1));
//   if (Yields(op.callee(), larger)) ...
#pragma once

#include <functional>
#include <string_view>

#include "converter/xla/program/program.h"

namespace liteconv::xla::pattern {

// Whether the instruction at a position, with those that it is computed from, has a certain form.
using Pattern = std::function<bool(const Computation&, int64_t position)>;

// The computation's parameter with this number.
Pattern Arg(int64_t number);
// A constant whose elements are all this. NaN matches any NaN, but 0 does not match -0.
Pattern Number(double value);
// Matches anything, and stores its position.
Pattern Capture(int64_t& position);

// An instruction with these operands, in this order.
Pattern Apply(std::string_view opcode, List<Pattern> operands);
// `direction` is "EQ", "NE", "LT", "LE", "GT" or "GE".
Pattern Compare(std::string_view direction, const Pattern& lhs, const Pattern& rhs);
Pattern And(const Pattern& lhs, const Pattern& rhs);
Pattern Or(const Pattern& lhs, const Pattern& rhs);
Pattern Select(const Pattern& condition, const Pattern& if_true, const Pattern& if_false);

// Whether the computation's result matches.
bool Yields(const Computation& computation, const Pattern& pattern);
// Whether the computation applies `opcode` to its first two parameters, in either order.
bool CombinesWith(const Computation& computation, std::string_view opcode);

}  // namespace liteconv::xla::pattern
