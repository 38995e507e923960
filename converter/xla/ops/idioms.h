// Functions that XLA has no instruction for, and that JAX therefore spells out with many. They are
// recognised before translation, since free sizes stay expressions only through the whole function.
#pragma once

#include <optional>

#include "converter/xla/program/program.h"
#include "ir/graph.h"

namespace liteconv::xla {

struct Idiom {
  Value (*build)(Value, Value);
  // The positions of the instructions that the function is applied to.
  Ints operands;
};

// Empty unless the instruction at `position` is the last of an idiom.
std::optional<Idiom> FindIdiom(const Program& program, const Computation& computation,
                               int64_t position);

}  // namespace liteconv::xla
