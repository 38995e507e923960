#include "converter/hlo/instruction.h"

namespace liteconv::hlo {

const Computation& Instruction::callee(int64_t index) const {
  Require(index < callee_count(), "it calls too few computations");
  return walker_.program().Find(def().called_computation_ids(static_cast<int>(index)));
}

const Computation& Instruction::callee() const {
  Require(callee_count() == 1, "it must call one computation");
  return callee(0);
}

const proto::ShapeProto& Instruction::operand_shape(int64_t index) const {
  return computation_.def(computation_.steps[step_].operands[index]).shape();
}

Value Instruction::operator[](int64_t index) const {
  Require(index < operands_.size(), "it has too few operands");
  Require(operands_[index].size() == 1, "an operand is a tuple");
  return operands_[index][0];
}

Values Instruction::leaves() const {
  Values leaves;
  for (const Values& operand : operands_) leaves = std::move(leaves) + operand;
  return leaves;
}

}  // namespace liteconv::hlo
