// An ONNX node as its translation sees it: imported operands, and attributes.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "converter/onnx/ops/datum.h"
#include "converter/source/attribute_reader.h"
#include "ir/constants/tensor.h"

namespace liteconv::schema::onnx {
class AttributeProto;
class GraphProto;
class TensorProto;
}  // namespace liteconv::schema::onnx

namespace liteconv::onnx {

// In a function, the value may be an attribute of the caller that has another name.
using Attribute = NamedAttribute<schema::onnx::AttributeProto>;

// A loop's iteration number, which is less than `limit`.
struct Counter {
  Value value;
  Dim limit;
};

// A subgraph that a node has as an attribute.
struct Body {
  int64_t output_count;
  // Builds it in a graph, on some arguments, and returns its outputs.
  std::function<Data(Graph&, const Data&, const Counter&)> import;
  const schema::onnx::GraphProto* source = nullptr;
};

// Whether the value is a constant of type INT4 or UINT4.
inline bool HoldsNibbles(Value value) {
  return value && value.constant() != nullptr && value.constant()->is_known_to_hold_nibbles();
}

// What a translation needs of the graph or function that its node is in.
class Surroundings {
 public:
  virtual Graph& graph() const = 0;
  virtual int64_t opset() const = 0;
  // The iteration number of the loop whose body this is. It has no value outside a loop, and in one
  // without a known limit.
  virtual const Counter& counter() const = 0;
  virtual Tensor Read(const schema::onnx::TensorProto& tensor) const = 0;
  // Builds a subgraph of the node in `graph`, and returns its outputs. If one of them fails, so
  // does the node.
  virtual Data ImportBody(const schema::onnx::GraphProto& body, Graph& graph, const Data& arguments,
                          const Counter& counter) const = 0;

 protected:
  ~Surroundings() = default;
};

class Operation : public AttributeReader<schema::onnx::AttributeProto> {
 public:
  Operation(const Surroundings& surroundings, Data operands, List<Attribute> attributes,
            int64_t output_count)
      : AttributeReader(std::move(attributes)),
        surroundings_(surroundings),
        operands_(std::move(operands)),
        output_count_(output_count) {}

  Graph& graph() const { return surroundings_.graph(); }
  int64_t opset() const { return surroundings_.opset(); }
  const Counter& counter() const { return surroundings_.counter(); }
  int64_t output_count() const { return output_count_; }

  // These two refuse an operand that is left out.
  Values operands() const;
  Value operator[](int64_t index) const;
  // No value if it is left out.
  Value Optional(int64_t index) const;
  // The operands, which need not be tensors.
  const Data& data() const { return operands_; }
  // Null if the operand is of another kind.
  template <typename Kind>
  const Kind* As(int64_t index) const {
    return index < operands_.size() ? std::get_if<Kind>(&operands_[index]) : nullptr;
  }
  const Sequence& SequenceAt(int64_t index) const;
  // For a translation that hands the node on to another.
  void SetOperands(const Values& operands);

  // Operands that the IR has as attributes. `role` names them in a refusal.
  Dims DimsAt(int64_t index, std::string_view role) const;
  Dim DimAt(int64_t index, std::string_view role) const;
  // For what older opsets have as the attribute `name`, and newer ones as an operand. No value if
  // there is neither.
  Value AttributeOrOperand(std::string_view name, int64_t index);
  // The same for a list of integers. Empty if there is neither.
  Dims DimsOf(std::string_view name, int64_t index);

  // Without a fallback the attribute is required.
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = {});
  bool Flag(std::string_view name, bool fallback = false) {
    return Int(name, fallback ? 1 : 0) != 0;
  }
  double Float(std::string_view name, float fallback);
  Ints IntList(std::string_view name, const Ints& fallback = {});
  List<double> FloatList(std::string_view name);
  std::string_view Text(std::string_view name);
  List<std::string_view> Texts(std::string_view name);
  Body BodyOf(std::string_view name);
  // The attribute's text, which must be one of `choices`; the first is the default.
  std::string_view Choice(std::string_view name, const List<std::string_view>& choices);
  DType ElementType(std::string_view name, std::optional<DType> fallback = {});
  // A tensor, a number or a list of numbers as a constant. No value if it is absent.
  Value ConstantOf(std::string_view name);
  // The attribute "axis", counted from the first of `rank` axes.
  int64_t Axis(int64_t rank, std::optional<int64_t> fallback = {});

 private:
  // Null if the attribute is absent. Refuses one of another AttributeProto::AttributeType.
  const schema::onnx::AttributeProto* ReadAs(std::string_view name, int type);

  const Surroundings& surroundings_;
  Data operands_;
  int64_t output_count_;
};

}  // namespace liteconv::onnx
