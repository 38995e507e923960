// The inputs and outputs of a program, and the choice among them.
#pragma once

#include "converter/xla/program/program.h"
#include "ir/base/diagnostic.h"

namespace liteconv::xla {

// One leaf of an instruction of the entry computation.
struct Port {
  std::string name;
  int64_t position, leaf;

  const ArrayType& TypeIn(const Computation& entry) const {
    return entry[position].shape.leaves[leaf];
  }
};

List<std::string> NamesOf(const List<Port>& ports);

// They are named after the function's arguments and results, unless those do not tell them apart.
List<Port> InputsOf(const Program& program);
List<Port> OutputsOf(const Program& program);

// The ports that an option names: the program's `own`, or any array of the entry computation.
List<Port> Choose(const Computation& entry, List<Port> own, const List<std::string>& names,
                  Option option);

}  // namespace liteconv::xla
