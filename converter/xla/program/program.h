// An XLA program, independent of the file format that it came in. A decoder makes one, and the
// importer translates it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "converter/xla/program/shape.h"

namespace liteconv::xla {

// The custom call by which JAX states a condition on free sizes.
inline constexpr std::string_view kShapeAssertion = "shape_assertion";

// An attribute that depends on free sizes, and that one of the last operands therefore holds.
struct Computed {
  int64_t operand;
};

// A flag is the integer 0 or 1. A constant has one literal for each leaf of its shape.
using AttributeValue = std::variant<int64_t, double, std::string, Ints, List<Literal>, Computed>;

struct Attribute {
  std::string_view name;
  AttributeValue value;
};

struct Instruction {
  std::string name;
  // As HLO spells it, such as "reduce-window".
  std::string opcode;
  // The function that a "custom-call" calls.
  std::string call_target;
  // The framework's name for the operation that it stems from. May be empty.
  std::string source_name;
  Shape shape;
  // The positions of earlier instructions of the same computation.
  Ints operands;
  List<Attribute> attributes;
  // The ids of the computations that it calls.
  Ints callees;

  // Null unless it has such an attribute, and that is a `T`.
  template <typename T>
  const T* Find(std::string_view attribute) const {
    for (const Attribute& each : attributes) {
      if (each.name == attribute) return std::get_if<T>(&each.value);
    }
    return nullptr;
  }
};

struct Parameter {
  // The position of its "parameter" instruction.
  int64_t position;
  // The name of the function's argument, with its path in a pytree. May be empty.
  std::string name;
  // For an argument by which JAX passes a free size, the user's name for that size.
  std::string size_name;
};

struct Computation {
  // Each after its operands.
  List<Instruction> instructions;
  List<Parameter> parameters;
  // The position of the instruction that yields the result.
  int64_t root = 0;

  const Instruction& operator[](int64_t position) const { return instructions[position]; }
  // The positions of its shape assertions.
  Ints assertions() const;
};

struct Program {
  // By id.
  std::map<int64_t, Computation> computations;
  int64_t entry_id = 0;
  // The paths of the entry's results in their pytree. May be empty.
  List<std::string> result_names;
  // The user's name for each free size, and the position of the entry's instruction that yields it.
  std::map<std::string, int64_t> named_sizes;

  // Refuses an id that no computation has.
  const Computation& Find(int64_t id) const;
  const Computation& entry() const { return Find(entry_id); }
};

// jax.random counts in u64, which the runtime lacks. Where a computation only does to that type
// what gives the same bits in i64, it gets i64.
void CountInInt64(Program& program);

}  // namespace liteconv::xla
