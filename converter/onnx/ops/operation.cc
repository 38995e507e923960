#include "converter/onnx/ops/operation.h"

#include "converter/onnx/file/model_file.h"
#include "converter/onnx/ops/op_table.h"
#include "ir/constants/string_table.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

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
  if (index >= operands_.size() || Is<Absent>(operands_[index])) return {};
  return graph().Capture(AsTensor(operands_[index], "an input"));
}

const Sequence& Operation::SequenceAt(int64_t index) const {
  Require(As<Stacked>(index) == nullptr && As<Growing>(index) == nullptr, Code::kNeedsFixedSize,
          FreeSizes(), "it needs a fixed size for the length of its sequence");
  Require(As<Sequence>(index) != nullptr, "its input ", index, " is no sequence");
  return *As<Sequence>(index);
}

void Operation::SetOperands(const Values& operands) { operands_ = Outputs(operands).data; }

Dims Operation::DimsAt(int64_t index, std::string_view role) const {
  return RequireDims((*this)[index], role);
}

Dim Operation::DimAt(int64_t index, std::string_view role) const {
  const Dims dims = DimsAt(index, role);
  Require(dims.size() == 1, "its ", role, " must be one number");
  return dims[0];
}

Value Operation::AttributeOrOperand(std::string_view name, int64_t index) {
  const Value operand = Optional(index);
  return operand ? operand : ConstantOf(name);
}

Dims Operation::DimsOf(std::string_view name, int64_t index) {
  const Value value = AttributeOrOperand(name, index);
  return value ? RequireDims(value, name) : Dims();
}

const AttributeProto* Operation::ReadAs(std::string_view name, int type) {
  const AttributeProto* value = Read(name);
  RequireType(value == nullptr || value->type() == type, name);
  return value;
}

int64_t Operation::Int(std::string_view name, std::optional<int64_t> fallback) {
  if (const AttributeProto* value = ReadAs(name, AttributeProto::INT)) return value->i();
  RequirePresent(fallback.has_value(), name);
  return *fallback;
}

double Operation::Float(std::string_view name, float fallback) {
  const AttributeProto* value = ReadAs(name, AttributeProto::FLOAT);
  return value == nullptr ? fallback : value->f();
}

Ints Operation::IntList(std::string_view name, const Ints& fallback) {
  const AttributeProto* value = ReadAs(name, AttributeProto::INTS);
  return value == nullptr || value->ints().empty() ? fallback : Ints::From(value->ints());
}

std::string_view Operation::Text(std::string_view name) {
  const AttributeProto* value = ReadAs(name, AttributeProto::STRING);
  return value == nullptr ? std::string_view() : value->s();
}

List<double> Operation::FloatList(std::string_view name) {
  const AttributeProto* value = ReadAs(name, AttributeProto::FLOATS);
  return value == nullptr ? List<double>() : List<double>::From(value->floats());
}

List<std::string_view> Operation::Texts(std::string_view name) {
  const AttributeProto* value = ReadAs(name, AttributeProto::STRINGS);
  return value == nullptr ? List<std::string_view>()
                          : List<std::string_view>::From(value->strings());
}

Body Operation::BodyOf(std::string_view name) {
  const AttributeProto* value = ReadAs(name, AttributeProto::GRAPH);
  RequirePresent(value != nullptr, name);
  return {value->g().output_size(),
          [this, value](Graph& graph, const Data& arguments, const Counter& counter) {
            return surroundings_.ImportBody(value->g(), graph, arguments, counter);
          },
          &value->g()};
}

std::string_view Operation::Choice(std::string_view name, const List<std::string_view>& choices) {
  const std::string_view text = Text(name);
  if (text.empty()) return choices[0];
  RequireOneOf(choices, name, text);
  return text;
}

DType Operation::ElementType(std::string_view name, std::optional<DType> fallback) {
  return fallback && !Has(name) ? *fallback : ToDType(Int(name));
}

Value Operation::ConstantOf(std::string_view name) {
  const AttributeProto* value = Read(name);
  if (value == nullptr) return {};
  switch (value->type()) {
    case AttributeProto::TENSOR:
      return Constant(graph(), surroundings_.Read(value->t()));
    case AttributeProto::FLOAT:
      return Filled(graph(), {DType::kF32, {}}, value->f());
    case AttributeProto::INT:
      return Constant(graph(), Tensor::Of(DType::kI64, {}, Ints{value->i()}));
    case AttributeProto::FLOATS:
      return Constant(graph(), Tensor::Of(DType::kF32, {value->floats_size()},
                                          List<float>::From(value->floats())));
    case AttributeProto::INTS:
      return Constant(graph(), Tensor::Vector(DType::kI64, Ints::From(value->ints())));
    case AttributeProto::STRING:
      return Constant(graph(), StringTensor({}, {value->s()}));
    case AttributeProto::STRINGS:
      return Constant(graph(), StringTensor({value->strings_size()}, Texts(name)));
    default:
      Refuse("the attribute ", name, " holds no numbers or strings");
  }
}

int64_t Operation::Axis(int64_t rank, std::optional<int64_t> fallback) {
  return NormalizeAxis(Int("axis", fallback), rank);
}

}  // namespace liteconv::onnx
