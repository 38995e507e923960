// A typed SSA graph with use lists. Inputs and outputs are nodes, so an output counts as a use.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "ir/op.h"

namespace liteconv {

class Graph;
class Node;

struct Use {
  Node* user;
  int64_t operand;
};

// One result of a node.
class Value {
 public:
  Value() = default;
  Value(Node* node, int64_t index) : node_(node), index_(index) {}

  explicit operator bool() const { return node_ != nullptr; }
  Node& node() const;
  int64_t index() const { return index_; }
  Graph& graph() const;

  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Dims& shape() const { return type().shape; }
  int64_t rank() const { return shape().size(); }
  // A negative axis counts from the end.
  Dim dim(int64_t axis) const;

  const List<Use>& uses() const;
  bool HasOneUse() const { return uses().size() == 1; }
  // The defining node if it applies `op`, else null.
  const Node* DefinedBy(const Op& op) const;
  // Null unless the value is a constant.
  const Tensor* constant() const;

  friend bool operator==(Value a, Value b) = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Value value) {
    return Hash::combine(std::move(hash), value.node_, value.index_);
  }

 private:
  Node* node_ = nullptr;
  int64_t index_ = 0;
};

using Values = List<Value>;

class Node {
 public:
  const Op& op() const { return *op_; }
  bool Is(const Op& op) const { return op_ == &op; }
  Graph& graph() const { return *graph_; }
  // Dense, and in order of creation.
  int64_t id() const { return id_; }
  // The source node that this one came from; for an input or output, its name.
  const std::string& name() const { return name_; }
  bool is_erased() const { return op_ == nullptr; }
  bool is_unused() const;

  const Values& operands() const { return operands_; }
  Value operand(int64_t index) const { return operands_[index]; }
  const Attrs& attrs() const { return attrs_; }
  template <typename T>
  const T& operator[](const Key<T>& key) const {
    return attrs_[key];
  }

  Value result(int64_t index = 0) const { return {const_cast<Node*>(this), index}; }
  Values results() const;
  int64_t result_count() const { return results_.size(); }
  const Type& type() const { return results_[0].type; }
  const Dims& shape() const { return type().shape; }
  bool has_quantized_result() const;

 private:
  friend class Graph;
  friend class Value;

  struct Result {
    Type type;
    List<Use> uses;
  };

  Graph* graph_ = nullptr;
  const Op* op_ = nullptr;
  int64_t id_ = 0;
  std::string name_;
  Values operands_;
  // Where each operand's use list has this node, so that a use is dropped in constant time.
  Ints use_positions_;
  Attrs attrs_;
  List<Result> results_;
};

// For messages: the source node, the op and its operands' types.
std::string Describe(const Node& node);
// The same as the start of a diagnostic, which then knows its source node.
Diagnostic At(const Node& node);

// State that lasts from one call of a model to the next. A graph reads it through the input of this
// name and replaces it through the output of this name, and may lack either. So a graph stays a
// pure function, and no rule has an order of reads and writes to keep.
struct Variable {
  std::string name;
  Tensor initial;
};

class Graph {
 public:
  explicit Graph(std::string name) : name_(std::move(name)) {}
  // Starts a subgraph of `outer`. It may use the dynamic sizes of the graphs around it.
  Graph(std::string name, Graph& outer);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // A copy, with copies of its subgraphs. Each node keeps its id, and constants stay shared.
  std::unique_ptr<Graph> Clone() const;

  // How many graphs lie around a subgraph that is still being built.
  int64_t depth() const { return outer_ == nullptr ? 0 : depth_; }
  // For a graph that a signature calls, its key.
  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  const List<Node*>& inputs() const { return inputs_; }
  const List<Node*>& outputs() const { return outputs_; }

  const List<Variable>& variables() const { return variables_; }
  // Takes the place of a variable of the same name.
  void SetVariable(Variable variable);
  // Null unless an input or output of this name is a variable's.
  const Variable* FindVariable(const std::string& name) const;

  // The `size` nodes. Like outputs, they are always in use.
  List<Node*> sizes() const;
  // Null unless a `size` node of this graph defines the symbol.
  Node* DefinitionOf(Dim symbol) const;
  // Whether an input has the symbol as a size, or a `size` node defines it.
  bool Binds(Dim symbol) const;
  // A symbol for a size that depends on values, new to this graph and all around and inside it.
  Dim NewSize() { return Dim::Computed((*sizes_named_)++); }

  // A value of this graph or of one around it, as a value of this one: an input, unless it is known
  // while converting. Only for a subgraph that is still being built.
  Value Capture(Value value);
  // The values of the outer graph that its last inputs stand for.
  const Values& captured() const { return captured_; }
  // Ends the capturing.
  void Detach();

  Value AddInput(const std::string& name, const Type& type);
  void AddOutput(const std::string& name, Value value);
  // Infers the result types and nothing more; Build() also folds.
  Node& Add(const Op& op, const Values& operands, Attrs attrs);
  // Names the nodes that are added from now on.
  const std::string& origin() const { return origin_; }
  void set_origin(std::string name) { origin_ = std::move(name); }

  void SetOperand(Node& user, int64_t operand, Value value);
  void ReplaceUses(Value from, Value to);
  // The node must be unused. It stays addressable, as an erased node.
  void Erase(Node& node);
  // Erases every node that no output needs.
  void EraseUnused();
  // Gives an input another type. It must be unused.
  void Retype(Node& input, const Type& type);
  // Declares how a value is stored, which no op infers. Null makes its type plain again.
  void SetQuantization(Value value, SharedQuantization quantization);

  // The inputs and all that the outputs and sizes need, each node after its operands and after the
  // definitions of the sizes that it reads.
  List<Node*> InOrder() const;
  // One more than the highest id.
  int64_t id_limit() const { return static_cast<int64_t>(nodes_.size()); }
  Node& node(int64_t id) { return nodes_[id]; }
  const Node& node(int64_t id) const { return nodes_[id]; }

 private:
  class Cloner;

  Node& NewNode(const Op& op, const Values& operands, const List<Type>& types, std::string name);
  List<Node*> Prerequisites(const Node& node) const;
  static void Link(Node& user, int64_t operand);
  static void Unlink(Node& user, int64_t operand);

  std::string name_;
  std::string origin_;
  std::deque<Node> nodes_;
  List<Node*> inputs_;
  List<Node*> outputs_;
  std::set<std::string> input_names_, output_names_;
  List<Variable> variables_;
  // By the symbol's text.
  std::map<std::string, Node*> sizes_;
  std::shared_ptr<int64_t> sizes_named_ = std::make_shared<int64_t>(0);
  Graph* outer_ = nullptr;
  int64_t depth_ = 0;
  Values captured_;
};

// The symbols whose values are needed to run the node, its subgraphs included.
Dims SizesRead(const Node& node);
// Every subgraph inside the graph, at any depth, each once and outer ones first.
List<Graph*> SubgraphsOf(const Graph& graph);
// The graph, and then its subgraphs.
List<Graph*> WithSubgraphs(Graph& graph);

}  // namespace liteconv
