#include "converter/onnx/operation.h"

#include "converter/onnx/model.h"
#include "ir/axes.h"
#include "ir/ops/leaves.h"

namespace liteconv::onnx {

using proto::AttributeProto;

Values Operation::operands() const {
  return Range(std::max<int64_t>(operands_.size(), 1)).Map([&](int64_t i) { return (*this)[i]; });
}

Value Operation::operator[](int64_t index) const {
  const Value operand = Optional(index);
  if (!operand) Refuse("it lacks its input ", index);
  return operand;
}

Value Operation::Optional(int64_t index) const {
  return index < operands_.size() ? operands_[index] : Value();
}

Dims Operation::DimsAt(int64_t index, std::string_view role) const {
  return RequireDims((*this)[index], role);
}

Dim Operation::DimAt(int64_t index, std::string_view role) const {
  const Dims dims = DimsAt(index, role);
  Require(dims.size() == 1, "its ", role, " must be one number");
  return dims[0];
}

List<double> Operation::FloatsAt(int64_t index, std::string_view role) const {
  return RequireConstant((*this)[index], role).values<double>();
}

Value Operation::AttributeOrOperand(std::string_view name, int64_t index) {
  const Value operand = Optional(index);
  return operand ? operand : ConstantOf(name);
}

Dims Operation::DimsOf(std::string_view name, int64_t index) {
  const Value value = AttributeOrOperand(name, index);
  return value ? RequireDims(value, name) : Dims();
}

bool Operation::Has(std::string_view name) const {
  return attributes_.Any([&](const Attribute& attribute) { return attribute.name == name; });
}

const AttributeProto* Operation::Read(std::string_view name, std::optional<int> type) {
  read_.push_back(name);
  for (const Attribute& attribute : attributes_) {
    if (attribute.name != name) continue;
    Require(!type || attribute.value->type() == type, "the attribute ", name,
            " has the wrong type");
    return attribute.value;
  }
  return nullptr;
}

int64_t Operation::Int(std::string_view name, std::optional<int64_t> fallback) {
  if (const AttributeProto* value = Read(name, AttributeProto::INT)) return value->i();
  if (!fallback) Refuse("it lacks the attribute ", name);
  return *fallback;
}

double Operation::Float(std::string_view name, float fallback) {
  const AttributeProto* value = Read(name, AttributeProto::FLOAT);
  return value == nullptr ? fallback : value->f();
}

Ints Operation::IntList(std::string_view name, const Ints& fallback) {
  const AttributeProto* value = Read(name, AttributeProto::INTS);
  return value == nullptr || value->ints().empty() ? fallback : Ints::From(value->ints());
}

std::string_view Operation::Text(std::string_view name) {
  const AttributeProto* value = Read(name, AttributeProto::STRING);
  return value == nullptr ? std::string_view() : value->s();
}

std::string_view Operation::Choice(std::string_view name, const List<std::string_view>& choices) {
  const std::string_view text = Text(name);
  if (text.empty()) return choices[0];
  Require(choices.Contains(text), name, ' ', Quote(text), " is not supported, only ",
          Join(choices, ", "));
  return text;
}

DType Operation::ElementType(std::string_view name, std::optional<DType> fallback) {
  return fallback && !Has(name) ? *fallback : ToDType(Int(name));
}

Value Operation::ConstantOf(std::string_view name) {
  const AttributeProto* value = Read(name, std::nullopt);
  if (value == nullptr) return {};
  switch (value->type()) {
    case AttributeProto::TENSOR:
      return Constant(graph_, model_.Read(value->t()));
    case AttributeProto::FLOAT:
      return Filled(graph_, {DType::kF32, {}}, value->f());
    case AttributeProto::INT:
      return Constant(graph_, Tensor::Of(DType::kI64, {}, Ints{value->i()}));
    case AttributeProto::FLOATS:
      return Constant(graph_, Tensor::Of(DType::kF32, {value->floats_size()},
                                         List<float>::From(value->floats())));
    case AttributeProto::INTS:
      return Constant(graph_, Tensor::Vector(DType::kI64, Ints::From(value->ints())));
    default:
      Refuse("the attribute ", name, " holds no numbers");
  }
}

int64_t Operation::Axis(int64_t rank, std::optional<int64_t> fallback) {
  return NormalizeAxis(Int("axis", fallback), rank);
}

void Operation::Ignore(std::initializer_list<std::string_view> names) {
  read_.insert(read_.end(), names);
}

void Operation::RequireAllAttributesRead() const {
  for (const Attribute& attribute : attributes_) {
    if (read_.Contains(attribute.name)) continue;
    Refuse("the attribute ", Quote(attribute.name), " is not supported");
  }
}

}  // namespace liteconv::onnx
