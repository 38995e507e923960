// An instruction as its translation sees it: imported operands, attributes and called computations.
#pragma once

#include <functional>

#include "converter/source/attribute_reader.h"
#include "converter/xla/program/program.h"
#include "ir/graph.h"

namespace liteconv::xla {

// Builds a computation in `graph`, given the leaves of each argument, and returns the leaves of its
// result. A leaf that could not be imported has no value, and its failure is already recorded.
using Inliner = std::function<Values(Graph& graph, const Computation& computation,
                                     const List<Values>& arguments)>;

class Operation : public AttributeReader<AttributeValue> {
 public:
  // `operands` are the imported leaves of each operand of the instruction at `position`.
  Operation(const Program& program, const Computation& computation, int64_t position, Graph& graph,
            const List<Values>& operands, Inliner inliner);

  Graph& graph() const { return graph_; }
  const std::string& opcode() const { return instruction_.opcode; }

  // What the instruction declares its result to be.
  const Shape& shape() const { return instruction_.shape; }
  // The element type and the sizes of the result, or of its first leaf. Free sizes are only known
  // for an op that has the attribute "shape".
  DType dtype() const { return ToDType(shape().leaves[0]); }
  Dims result_shape();

  // The leaves of each operand, apart from those that hold attributes.
  const List<Values>& operands() const { return operands_; }
  // The leaves of all operands, in one list.
  Values leaves() const;
  // An operand that is an array.
  Value operator[](int64_t index) const;
  const Shape& operand_shape(int64_t index) const;

  // Attributes, all of which are required.
  int64_t Int(std::string_view name) { return Get<int64_t>(name); }
  bool Flag(std::string_view name) { return Int(name) != 0; }
  double Float(std::string_view name) { return Get<double>(name); }
  const std::string& Text(std::string_view name) { return Get<std::string>(name); }
  Dims DimList(std::string_view name);
  Ints IntList(std::string_view name) { return Sizes(DimList(name)); }
  // For a list that older versions of the op lack, and that is then empty.
  Ints IntListIfAny(std::string_view name) { return Has(name) ? IntList(name) : Ints(); }
  const List<Literal>& Literals(std::string_view name) { return Get<List<Literal>>(name); }

  int64_t callee_count() const { return instruction_.callees.size(); }
  const Computation& callee(int64_t index) const;
  // Refuses an instruction that calls several computations, or none.
  const Computation& callee() const;
  Values Inline(Graph& graph, const Computation& callee, const List<Values>& arguments) const {
    return inliner_(graph, callee, arguments);
  }

 private:
  template <typename T>
  const T& Get(std::string_view name) {
    const AttributeValue* value = Read(name);
    RequirePresent(value != nullptr, name);
    RequireType(std::holds_alternative<T>(*value), name);
    return std::get<T>(*value);
  }

  const Program& program_;
  const Computation& computation_;
  const Instruction& instruction_;
  Graph& graph_;
  const List<Values>& all_operands_;
  List<Values> operands_;
  Inliner inliner_;
};

}  // namespace liteconv::xla
