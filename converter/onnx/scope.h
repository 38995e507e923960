// Imports the tensors of one ONNX graph or one call of a function: only those that are asked for,
// in whatever order the nodes are listed. A node that fails is recorded and has no values, and
// neither have its users.
#pragma once

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "converter/onnx/model.h"
#include "converter/onnx/operation.h"
#include "converter/source/import_failures.h"

namespace liteconv::onnx {

// What all the scopes of one import share.
struct Context {
  Model& model;
  ImportFailures failures;
  int64_t visited_nodes = 0;
};

class Scope {
 public:
  // The model's main graph.
  Scope(Context& context, Graph& graph);

  // Gives a tensor its value, whatever would compute it.
  void Feed(std::string_view name, Value value) { values_[name] = value; }
  // No value if it failed.
  Value Import(std::string_view name);

 private:
  // The body of a function that `call` calls.
  Scope(const Scope& caller, const proto::NodeProto& call, const proto::FunctionProto& function);

  void Index(const Repeated<proto::NodeProto>& nodes);
  // Null if the tensor has its value already, or gets it without a node.
  const proto::NodeProto* Pending(std::string_view name);
  Value ImportLeaf(std::string_view name);
  void Visit(const proto::NodeProto& node);
  Values Call(const proto::NodeProto& node, const proto::FunctionProto& function);
  Values Translate(const proto::NodeProto& node);

  bool IsLeftOut(std::string_view name) const { return name.empty() || left_out_.Contains(name); }
  List<Attribute> AttributesOf(const proto::NodeProto& node) const;
  std::string NameOf(const proto::NodeProto& node) const;

  Context& context_;
  Graph& graph_;
  int64_t opset_;
  absl::flat_hash_map<std::string_view, const proto::NodeProto*> producers_;
  absl::flat_hash_map<std::string_view, const proto::TensorProto*> initializers_;
  absl::flat_hash_map<std::string_view, Value> values_;
  absl::flat_hash_set<std::string_view> missing_outputs_;

  // Of a call.
  int64_t depth_ = 0;
  std::string prefix_;
  List<Attribute> arguments_;
  List<std::string_view> left_out_;
};

}  // namespace liteconv::onnx
