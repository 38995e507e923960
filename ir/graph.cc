#include "ir/graph.h"

#include "ir/axes.h"
#include "ir/limits.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

void RequireWithinLimits(const Type& type) {
  Require(type.rank() <= limits::kRank, "rank ", type.rank(), " is over the limit of ",
          limits::kRank);
  ElementCount(type.shape.Map([](Dim dim) { return dim.is_static() ? dim.size() : 1; }));
}

void RequireNewName(const List<Node*>& nodes, const std::string& name, std::string_view kind) {
  for (const Node* node : nodes) {
    if (node->name() == name) Refuse("two ", kind, " are named ", Quote(name));
  }
}

}  // namespace

Node& Value::node() const {
  Require(node_ != nullptr, "a required operand is missing");
  return *node_;
}

Graph& Value::graph() const { return node().graph(); }
const Type& Value::type() const { return node().results_[index_].type; }
Dim Value::dim(int64_t axis) const { return shape()[NormalizeAxis(axis, rank())]; }
const List<Use>& Value::uses() const { return node().results_[index_].uses; }
const Node* Value::DefinedBy(const Op& op) const { return node().Is(op) ? node_ : nullptr; }

const Tensor* Value::constant() const {
  return node().Is(ops::kConstant) ? &node()[kValue] : nullptr;
}

bool Node::is_unused() const {
  return !Is(ops::kInput) && !Is(ops::kOutput) &&
         results_.All([](const Result& result) { return result.uses.empty(); });
}

Values Node::results() const {
  return Range(results_.size()).Map([&](int64_t index) { return result(index); });
}

std::string Describe(const Node& node) {
  const auto types = node.operands().Map([](Value operand) { return operand.type(); });
  return Cat(node.name().empty() ? "" : Cat("node ", Quote(node.name()), ", "), node.op().name, '(',
             Join(types, ", "), ')');
}

Node& Graph::NewNode(const Op& op, const Values& operands, const List<Type>& types,
                     std::string name) {
  Require(id_limit() < limits::kNodes, "the graph is over the limit of ", limits::kNodes, " nodes");
  for (const Type& type : types) RequireWithinLimits(type);
  Node& node = nodes_.emplace_back();
  node.graph_ = this;
  node.op_ = &op;
  node.id_ = id_limit() - 1;
  node.name_ = std::move(name);
  node.operands_ = operands;
  node.use_positions_.resize(operands.size());
  for (int64_t i = 0; i < operands.size(); ++i) Link(node, i);
  for (const Type& type : types) node.results_.push_back({type, {}});
  return node;
}

Value Graph::AddInput(const std::string& name, const Type& type) {
  RequireNewName(inputs_, name, "inputs");
  inputs_.push_back(&NewNode(ops::kInput, {}, {type}, name));
  return inputs_.back()->result();
}

void Graph::AddOutput(const std::string& name, Value value) {
  RequireNewName(outputs_, name, "outputs");
  outputs_.push_back(&NewNode(ops::kOutput, {value}, {}, name));
}

Node& Graph::Add(const Op& op, const Values& operands, Attrs attrs) {
  const List<Type> types = op.Infer(operands.Map([](Value value) { return value.type(); }), attrs);
  Node& node = NewNode(op, operands, types, origin_);
  node.attrs_ = std::move(attrs);
  return node;
}

void Graph::Link(Node& user, int64_t operand) {
  const Value value = user.operands_[operand];
  List<Use>& uses = value.node().results_[value.index()].uses;
  user.use_positions_[operand] = uses.size();
  uses.push_back({&user, operand});
}

void Graph::Unlink(Node& user, int64_t operand) {
  const Value value = user.operands_[operand];
  List<Use>& uses = value.node().results_[value.index()].uses;
  const int64_t position = user.use_positions_[operand];
  const Use moved = uses[position] = uses.back();
  moved.user->use_positions_[moved.operand] = position;
  uses.pop_back();
}

void Graph::SetOperand(Node& user, int64_t operand, Value value) {
  Require(&value.graph() == this, "a value is used outside its graph");
  Unlink(user, operand);
  user.operands_[operand] = value;
  Link(user, operand);
}

void Graph::ReplaceUses(Value from, Value to) {
  while (from != to && !from.uses().empty()) {
    const Use use = from.uses().back();
    SetOperand(*use.user, use.operand, to);
  }
}

void Graph::Erase(Node& node) {
  Require(&node.graph() == this && node.is_unused(), "a node is erased while in use");
  for (int64_t i = 0; i < node.operands_.size(); ++i) Unlink(node, i);
  const int64_t id = node.id_;
  node = Node();
  node.id_ = id;
}

void Graph::EraseUnused() {
  Ints pending = Range(id_limit());
  while (!pending.empty()) {
    Node& node = nodes_[pending.back()];
    pending.pop_back();
    if (node.is_erased() || !node.is_unused()) continue;
    for (const Value operand : node.operands()) pending.push_back(operand.node().id());
    Erase(node);
  }
}

void Graph::Retype(Node& input, const Type& type) {
  Require(inputs_.Contains(&input) && input.result().uses().empty(), "an input in use is retyped");
  input.results_[0].type = type;
}

List<Node*> Graph::InOrder() const {
  enum State : char { kUnseen, kOpen, kDone };
  List<State> states(id_limit(), kUnseen);
  List<Node*> order;
  List<Use> path;
  for (Node* root : inputs_ + outputs_) {
    path.push_back({root, 0});
    while (!path.empty()) {
      auto& [node, next] = path.back();
      states[node->id()] = kOpen;
      if (next == node->operands().size()) {
        states[node->id()] = kDone;
        order.push_back(node);
        path.pop_back();
        continue;
      }
      Node& operand = node->operand(next++).node();
      Require(states[operand.id()] != kOpen, "the graph has a cycle");
      if (states[operand.id()] == kUnseen) path.push_back({&operand, 0});
    }
  }
  return order;
}

}  // namespace liteconv
