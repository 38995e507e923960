#include "converter/xla/ops/operation.h"

#include "ir/ops/leaves.h"

namespace liteconv::xla {

Operation::Operation(const Program& program, const Computation& computation, int64_t position,
                     Graph& graph, const List<Values>& operands, Inliner inliner)
    : AttributeReader(computation[position].attributes.Map([](const Attribute& attribute) {
        return NamedAttribute<AttributeValue>{attribute.name, &attribute.value};
      })),
      program_(program),
      computation_(computation),
      instruction_(computation[position]),
      graph_(graph),
      all_operands_(operands),
      operands_(operands),
      inliner_(std::move(inliner)) {
  for (const Attribute& attribute : instruction_.attributes) {
    if (std::holds_alternative<Computed>(attribute.value)) operands_.pop_back();
  }
}

Dims Operation::result_shape() {
  return Has("shape") ? DimList("shape") : ToPartType(shape().leaves[0]).shape;
}

Dims Operation::DimList(std::string_view name) {
  if (instruction_.Find<int64_t>(name) != nullptr) return {Int(name)};
  if (instruction_.Find<Computed>(name) == nullptr) return ToDims(Get<Ints>(name));
  return RequireDims(all_operands_[Get<Computed>(name).operand][0], name);
}

Values Operation::leaves() const {
  Values leaves;
  for (const Values& operand : operands_) leaves = std::move(leaves) + operand;
  return leaves;
}

Value Operation::operator[](int64_t index) const {
  Require(index < operands_.size(), "it has too few operands");
  Require(operands_[index].size() == 1, "an operand is a tuple");
  return operands_[index][0];
}

const Shape& Operation::operand_shape(int64_t index) const {
  return computation_[instruction_.operands[index]].shape;
}

const Computation& Operation::callee(int64_t index) const {
  Require(index < callee_count(), "it calls too few computations");
  return program_.Find(instruction_.callees[index]);
}

const Computation& Operation::callee() const {
  Require(callee_count() == 1, "it must call one computation");
  return callee(0);
}

}  // namespace liteconv::xla
