// A TensorFlow node as its translation sees it: imported operands, and attributes. It notes which
// attributes were read, so that none is ignored by accident.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/graph.h"

namespace liteconv::schema::tensorflow {
class AttrValue;
class NodeDef;
}  // namespace liteconv::schema::tensorflow

namespace liteconv::tensorflow {

struct Model;

class Operation {
 public:
  Operation(Model& model, const schema::tensorflow::NodeDef& node, Graph& graph,
            const Values& operands)
      : model_(model), node_(node), graph_(graph), operands_(operands) {}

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
  DType ElementType(std::string_view name, std::optional<DType> fallback = {});
  // Whether a type attribute is present and complex.
  bool IsComplex(std::string_view name);
  Value ConstantAttr(std::string_view name);
  const std::string& Text(std::string_view name);
  // Empty if absent.
  Ints IntList(std::string_view name);
  List<double> FloatList(std::string_view name);
  // The position of the attribute's text in `choices`; the first is the default.
  int64_t Choice(std::string_view name, const List<std::string_view>& choices);
  // Empty unless the attribute declares every size.
  std::optional<Dims> FullShape(std::string_view name);
  // Refuses a shape that contradicts the one that the attribute declares, if it declares one.
  void RequireShape(std::string_view name, const Dims& shape);
  // For attributes that have no effect on the result.
  void Ignore(std::initializer_list<std::string_view> names);

  // The node is a variable: its value in the checkpoint.
  Tensor SavedValue() const;

  void RequireAllAttributesRead() const;

 private:
  const schema::tensorflow::AttrValue* Read(std::string_view name, int kind, bool is_required);

  std::optional<Ints> DeclaredSizes(std::string_view name);

  Model& model_;
  const schema::tensorflow::NodeDef& node_;
  Graph& graph_;
  const Values& operands_;
  List<std::string_view> read_;
};

}  // namespace liteconv::tensorflow
