#include "converter/tflite/read/operation.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {

const TranslationTable<OpRow>& OpTable() {
  static const TranslationTable<OpRow> table(ArithmeticRows() + LayerRows() + MovementRows() +
                                             ControlFlowRows() + SearchRows() + LstmRows() +
                                             StatefulRows() + StableHloRows());
  return table;
}

int64_t Operation::TensorAt(int64_t index) const {
  Require(index < inputs_.size() && inputs_[index] != kNoTensor, "it lacks operand ", index);
  return inputs_[index];
}

Values Operation::operands() const {
  Require(!inputs_.empty(), "it has no operands");
  return Range(inputs_.size()).Map([&](int64_t index) { return (*this)[index]; });
}

Values Operation::StoredOperands() const {
  return Range(inputs_.size()).Map([&](int64_t index) { return Stored(index); });
}

Value Operation::Optional(int64_t index) const {
  return index < inputs_.size() && inputs_[index] != kNoTensor ? (*this)[index] : Value();
}

Dims Operation::DimsAt(int64_t index, std::string_view role) const {
  return RequireDims(Stored(index), role);
}

Dim Operation::DimAt(int64_t index, std::string_view role) const {
  const Dims elements = DimsAt(index, role);
  Require(elements.size() == 1, "its ", role, ' ', elements, " is not one number");
  return elements[0];
}

Value Activate(Value x, fb::ActivationFunctionType activation) {
  using enum fb::ActivationFunctionType;
  if (activation == NONE) return x;
  if (activation == RELU) return Relu(x);
  if (activation == RELU6) return Clamp(x, 0, 6);
  Require(activation == RELU_N1_TO_1, "its fused activation, number ", static_cast<int>(activation),
          ", is one that the runtime ignores or rejects");
  return Clamp(x, -1, 1);
}

}  // namespace liteconv::tflite
