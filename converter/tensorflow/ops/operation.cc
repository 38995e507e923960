#include "converter/tensorflow/ops/operation.h"

#include "converter/tensorflow/proto/values.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

using Attribute = proto::AttrValue;

// True for attributes that no translation has to read: annotations, and those that only repeat the
// number and the types of the operands.
bool IsInert(const std::string& name, const Attribute& value) {
  if (name.starts_with('_') || name == "N") return true;
  const bool holds_types = value.has_type() || value.list().type_size() > 0;
  return holds_types && (name.starts_with('T') || name == "Index" || name == "index_type" ||
                         name == "SrcT" || name == "U" || name == "dtype");
}

List<NamedAttribute<Attribute>> AttributesOf(const proto::NodeDef& node) {
  List<NamedAttribute<Attribute>> attributes;
  attributes.reserve(node.attr_size());
  for (const auto& attr : node.attr()) {
    attributes.push_back({attr.key(), &attr.value(), IsInert(attr.key(), attr.value())});
  }
  return attributes;
}

}  // namespace

Operation::Operation(const ProtoFile& file, const proto::NodeDef& node, Graph& graph,
                     const Values& operands, VariableReader read_variable)
    : AttributeReader(AttributesOf(node), Duplicates::kLastCounts),
      file_(file),
      node_(node),
      graph_(graph),
      operands_(operands),
      read_variable_(std::move(read_variable)) {}

Value Operation::operator[](int64_t index) const {
  Require(index >= 0 && index < operands_.size(), "it has too few operands");
  return operands_[index];
}

Dims Operation::DimsAt(int64_t index, std::string_view role) const {
  return RequireDims((*this)[index], role);
}

Ints Operation::IntsAt(int64_t index, std::string_view role) const {
  return Sizes(DimsAt(index, role));
}

Dim Operation::DimAt(int64_t index, std::string_view role) const {
  const Dims dims = DimsAt(index, role);
  Require(dims.size() == 1, "its ", role, " must be one number");
  return dims[0];
}

const Attribute* Operation::ReadAs(std::string_view name, int kind, bool is_required) {
  const Attribute* value = Read(name);
  RequirePresent(value != nullptr || !is_required, name);
  // Some writers leave an empty list unset.
  if (value == nullptr || (kind == Attribute::kList && value->ByteSizeLong() == 0)) return nullptr;
  RequireType(value->value_case() == kind, name);
  return value;
}

bool Operation::Flag(std::string_view name, bool fallback) {
  const Attribute* value = ReadAs(name, Attribute::kB, false);
  return value == nullptr ? fallback : value->b();
}

int64_t Operation::Int(std::string_view name, std::optional<int64_t> fallback) {
  const Attribute* value = ReadAs(name, Attribute::kI, !fallback);
  return value == nullptr ? fallback.value_or(0) : value->i();
}

double Operation::Float(std::string_view name, float fallback) {
  const Attribute* value = ReadAs(name, Attribute::kF, false);
  return value == nullptr ? fallback : value->f();
}

std::optional<double> Operation::Number(std::string_view name) {
  const Attribute* value = Read(name);
  if (value == nullptr) return std::nullopt;
  RequireType(value->has_b() || value->has_i() || value->has_f(), name);
  return value->has_f() ? value->f()
                        : static_cast<double>(value->has_b() ? value->b() : value->i());
}

DType Operation::ElementType(std::string_view name, std::optional<DType> fallback) {
  const Attribute* value = ReadAs(name, Attribute::kType, !fallback);
  return value == nullptr ? fallback.value_or(DType::kF32) : ToDType(value->type());
}

bool Operation::IsComplex(std::string_view name) {
  const Attribute* value = ReadAs(name, Attribute::kType, false);
  return value != nullptr &&
         (value->type() == proto::DT_COMPLEX64 || value->type() == proto::DT_COMPLEX128);
}

Value Operation::ConstantAttr(std::string_view name) {
  ReadAs(name, Attribute::kTensor, true);
  return ToConstant(graph_, AttrOf(node_, name).tensor(), file_);
}

const std::string& Operation::Text(std::string_view name) {
  ReadAs(name, Attribute::kS, true);
  return AttrOf(node_, name).s();
}

Ints Operation::IntList(std::string_view name) {
  const Attribute* value = ReadAs(name, Attribute::kList, false);
  return value == nullptr ? Ints() : Ints::From(value->list().i());
}

List<double> Operation::FloatList(std::string_view name) {
  const Attribute* value = ReadAs(name, Attribute::kList, false);
  return value == nullptr ? List<double>() : List<double>::From(value->list().f());
}

List<std::string> Operation::TextList(std::string_view name) {
  const Attribute* value = ReadAs(name, Attribute::kList, false);
  return value == nullptr ? List<std::string>() : List<std::string>::From(value->list().s());
}

int64_t Operation::Choice(std::string_view name, const List<std::string_view>& choices) {
  const Attribute* value = ReadAs(name, Attribute::kS, false);
  if (value == nullptr) return 0;
  RequireOneOf(choices, name, value->s());
  return choices.IndexOf(value->s());
}

std::optional<Ints> Operation::DeclaredSizes(std::string_view name) {
  const Attribute* value = ReadAs(name, Attribute::kShape, false);
  return value == nullptr ? std::nullopt : ToSizes(value->shape());
}

std::optional<Dims> Operation::FullShape(std::string_view name) {
  const std::optional<Ints> sizes = DeclaredSizes(name);
  if (!sizes || sizes->Any([](int64_t size) { return size < 0; })) return std::nullopt;
  return ToDims(*sizes);
}

void Operation::RequireShape(std::string_view name, const Dims& shape) {
  const std::optional<Ints> declared = DeclaredSizes(name);
  if (!declared) return;
  const Ints& sizes = *declared;
  const auto fits = [&](int64_t axis) {
    return sizes[axis] < 0 || MayEqual(sizes[axis], shape[axis]);
  };
  Require(sizes.size() == shape.size() && Range(sizes.size()).All(fits), "it declares the shape ",
          sizes, ", but its value has the shape ", shape);
}

}  // namespace liteconv::tensorflow
