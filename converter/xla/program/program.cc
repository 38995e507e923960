#include "converter/xla/program/program.h"

#include <algorithm>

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

void CountInInt64(Program& program) {
  const auto is_u64 = [](const ArrayType& type) {
    return type.unsupported_dtype == "ui64" || type.unsupported_dtype == "U64";
  };
  const auto retype = [&](ArrayType& type) {
    if (!is_u64(type)) return;
    type.dtype = DType::kI64;
    type.unsupported_dtype.clear();
  };
  const List<std::string> bitwise = {"add",  "broadcast", "constant", "convert",
                                     "iota", "multiply",  "reshape",  "shift-right-logical"};
  const auto holds_integers = [&](const ArrayType& type) {
    return is_u64(type) || (type.dtype && IsInteger(*type.dtype) && !type.grid);
  };
  for (auto& entry : program.computations) {
    Computation& computation = entry.second;
    const auto keeps_bits = [&](const Instruction& instruction) {
      List<ArrayType> types = instruction.shape.leaves;
      for (const int64_t operand : instruction.operands) types += computation[operand].shape.leaves;
      return !types.Any(is_u64) ||
             (bitwise.Contains(instruction.opcode) && types.All(holds_integers));
    };
    const auto yields_u64 = [&](const Instruction& each) { return each.shape.leaves.Any(is_u64); };
    if (!computation.instructions.Any(yields_u64) || yields_u64(computation[computation.root]) ||
        !computation.instructions.All(keeps_bits)) {
      continue;
    }
    for (Instruction& instruction : computation.instructions) {
      std::ranges::for_each(instruction.shape.leaves, retype);
      for (Attribute& attribute : instruction.attributes) {
        auto* literals = std::get_if<List<Literal>>(&attribute.value);
        if (literals != nullptr) std::ranges::for_each(*literals, retype, &Literal::type);
      }
    }
  }
}

}  // namespace liteconv::xla
