#include "converter/xla/program/program.h"

#include "ir/types/axes.h"

namespace liteconv::xla {

Ints Computation::assertions() const {
  return Range(instructions.size()).Filter([&](int64_t position) {
    return instructions[position].call_target == kShapeAssertion;
  });
}

const Computation& Program::Find(int64_t id) const {
  const auto found = computations.find(id);
  Require(found != computations.end(), Code::kDamagedFile,
          "the module lacks the computation with id ", id, "; is the file truncated?");
  return found->second;
}

}  // namespace liteconv::xla
