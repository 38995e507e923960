// A TensorFlow node as its translation sees it: imported operands, and attributes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "converter/source/attribute_reader.h"
#include "ir/constants/tensor.h"
#include "ir/graph.h"

namespace liteconv::schema::tensorflow {
class AttrValue;
class NodeDef;
}  // namespace liteconv::schema::tensorflow

namespace liteconv {
class ProtoFile;
}  // namespace liteconv

namespace liteconv::tensorflow {

// Reads the value of a variable's node, or the keys and the values of a table's.
using VariableReader = std::function<List<Tensor>(const schema::tensorflow::NodeDef&)>;

class Operation : public AttributeReader<schema::tensorflow::AttrValue> {
 public:
  Operation(const ProtoFile& file, const schema::tensorflow::NodeDef& node, Graph& graph,
            const Values& operands, VariableReader read_variable);

  Graph& graph() const { return graph_; }
  const Values& operands() const { return operands_; }
  Value operator[](int64_t index) const;

  // Operands that the IR has as attributes. `role` names them in a refusal.
  Dims DimsAt(int64_t index, std::string_view role) const;
  Ints IntsAt(int64_t index, std::string_view role) const;
  Dim DimAt(int64_t index, std::string_view role) const;
  int64_t IntAt(int64_t index, std::string_view role) const { return DimAt(index, role).size(); }

  // Exporters strip attributes that have their default, so `fallback` has to be TensorFlow's.
  // Without one the attribute is required.
  bool Flag(std::string_view name, bool fallback = false);
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = {});
  double Float(std::string_view name, float fallback);
  // A flag, an integer or a float alike.
  std::optional<double> Number(std::string_view name);
  DType ElementType(std::string_view name, std::optional<DType> fallback = {});
  // Whether a type attribute is present and complex.
  bool IsComplex(std::string_view name);
  Value ConstantAttr(std::string_view name);
  const std::string& Text(std::string_view name);
  // Empty if absent.
  Ints IntList(std::string_view name);
  List<double> FloatList(std::string_view name);
  List<std::string> TextList(std::string_view name);
  // The position of the attribute's text in `choices`; the first is the default.
  int64_t Choice(std::string_view name, const List<std::string_view>& choices);
  // Empty unless the attribute declares every size.
  std::optional<Dims> FullShape(std::string_view name);
  // Refuses a shape that contradicts the one that the attribute declares, if it declares one.
  void RequireShape(std::string_view name, const Dims& shape);

  // For a node that is a variable or a table.
  List<Tensor> SavedContent() const { return read_variable_(node_); }

 private:
  // Null if the attribute is absent. Refuses one of another AttrValue::ValueCase than `kind`.
  const schema::tensorflow::AttrValue* ReadAs(std::string_view name, int kind, bool is_required);

  std::optional<Ints> DeclaredSizes(std::string_view name);

  const ProtoFile& file_;
  const schema::tensorflow::NodeDef& node_;
  Graph& graph_;
  const Values& operands_;
  VariableReader read_variable_;
};

}  // namespace liteconv::tensorflow
