#include "ir/graph.h"

#include "absl/container/flat_hash_set.h"
#include "ir/base/allowance.h"
#include "ir/base/limits.h"
#include "ir/ops/inline.h"
#include "ir/ops/leaves.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

void RequireWithinLimits(const Type& type) {
  Require(type.rank() <= limits::kRank, Code::kOverLimit, "rank ", type.rank(),
          " is over the limit of ", limits::kRank);
  ElementCount(type.shape.Map([](Dim dim) { return dim.is_static() ? dim.size() : 1; }));
}

void ClaimName(std::set<std::string>& taken, const std::string& name, std::string_view kind) {
  if (!taken.insert(name).second) Refuse("two ", kind, " are named ", Quote(name));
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
  return !Is(ops::kInput) && !Is(ops::kOutput) && !Is(ops::kSize) &&
         results_.All([](const Result& result) { return result.uses.empty(); });
}

bool Node::has_quantized_result() const {
  return results_.Any([](const Result& result) { return result.type.is_quantized(); });
}

Values Node::results() const {
  Values all(results_.size());
  for (int64_t index = 0; index < all.size(); ++index) all[index] = result(index);
  return all;
}

std::string Describe(const Node& node) {
  const auto types = node.operands().Map([](Value operand) { return operand.type().Expressed(); });
  return Cat(node.name().empty() ? "" : Cat("node ", Quote(node.name()), ", "), node.op().name, '(',
             Join(types, ", "), ')');
}

Diagnostic At(const Node& node) {
  return Diagnostic::Of({SourceNode{node.name()}, Describe(node)});
}

Graph::Graph(std::string name, Graph& outer)
    : name_(std::move(name)),
      origin_(outer.origin_),
      sizes_named_(outer.sizes_named_),
      outer_(&outer),
      depth_(outer.depth() + 1) {
  Require(depth_ < limits::kNesting, Code::kOverLimit,
          "branches and loops nest deeper than the limit of ", limits::kNesting);
}

void Graph::SetVariable(Variable variable) {
  variables_ =
      variables_.Filter([&](const Variable& other) { return other.name != variable.name; });
  variables_.push_back(std::move(variable));
}

const Variable* Graph::FindVariable(const std::string& name) const {
  const auto found = std::ranges::find(variables_, name, &Variable::name);
  return found == variables_.end() ? nullptr : &*found;
}

List<Node*> Graph::sizes() const {
  List<Node*> nodes;
  for (const auto& [symbol, node] : sizes_) nodes.push_back(node);
  return nodes;
}

Node* Graph::DefinitionOf(Dim symbol) const {
  if (sizes_.empty()) return nullptr;
  const auto found = sizes_.find(ToString(symbol));
  return found == sizes_.end() ? nullptr : found->second;
}

bool Graph::Binds(Dim symbol) const {
  return DefinitionOf(symbol) != nullptr ||
         inputs_.Any([&](const Node* input) { return input->shape().Contains(symbol); });
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as subgraphs nest, which is limited.
Value Graph::Capture(Value value) {
  if (&value.graph() == this) return value;
  if (const Value known = Recreate(*this, value)) return known;
  Require(outer_ != nullptr, "a value is used outside its graph");
  value = outer_->Capture(value);
  const int64_t known = captured_.IndexOf(value);
  if (known >= 0) return inputs_[inputs_.size() - captured_.size() + known]->result();
  captured_.push_back(value);
  return AddInput(Cat("in", inputs_.size()), value.type());
}

void Graph::Detach() {
  outer_ = nullptr;
  captured_.clear();
}

Node& Graph::NewNode(const Op& op, const Values& operands, const List<Type>& types,
                     std::string name) {
  Require(id_limit() < limits::kNodes, Code::kOverLimit, "the graph is over the limit of ",
          limits::kNodes, " nodes");
  Allowance::SpendOnNode();
  for (const Type& type : types) RequireWithinLimits(type);
  for (const Value operand : operands) {
    Require(&operand.graph() == this, "a value is used outside its graph");
  }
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
  ClaimName(input_names_, name, "inputs");
  inputs_.push_back(&NewNode(ops::kInput, {}, {type}, name));
  return inputs_.back()->result();
}

void Graph::AddOutput(const std::string& name, Value value) {
  ClaimName(output_names_, name, "outputs");
  outputs_.push_back(&NewNode(ops::kOutput, {value}, {}, name));
}

Node& Graph::Add(const Op& op, const Values& operands, Attrs attrs) {
  const List<Type> types =
      op.Infer(operands.Map([](Value value) { return value.type().Expressed(); }), attrs);
  if (&op == &ops::kSize) {
    Require(!Binds(attrs[kSymbol][0]), "the size ", attrs[kSymbol][0], " is defined twice");
  }
  Node& node = NewNode(op, operands, types, origin_);
  node.attrs_ = std::move(attrs);
  if (node.Is(ops::kSize)) sizes_[ToString(node[kSymbol][0])] = &node;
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
  Assert(&node.graph() == this && (node.is_unused() || node.Is(ops::kSize)),
         "a node is erased while in use");
  if (node.Is(ops::kSize)) sizes_.erase(ToString(node[kSymbol][0]));
  for (int64_t i = 0; i < node.operands_.size(); ++i) Unlink(node, i);
  const int64_t id = node.id_;
  node = Node();
  node.id_ = id;
}

void Graph::EraseUnused() {
  Ints pending;
  for (const Node& node : nodes_) {
    if (!node.is_erased() && node.is_unused()) pending.push_back(node.id_);
  }
  while (!pending.empty()) {
    Node& node = nodes_[pending.back()];
    pending.pop_back();
    if (node.is_erased() || !node.is_unused()) continue;
    for (const Value operand : node.operands()) pending.push_back(operand.node().id());
    Erase(node);
  }
}

void Graph::Retype(Node& input, const Type& type) {
  Assert(inputs_.Contains(&input) && input.result().uses().empty(), "an input in use is retyped");
  input.results_[0].type = type;
}

void Graph::SetQuantization(Value value, SharedQuantization quantization) {
  Require(&value.graph() == this, "a value is used outside its graph");
  value.node().results_[value.index()].type.quantization = std::move(quantization);
}

// NOLINTBEGIN(misc-no-recursion): as deep as subgraphs nest, which is limited.
List<Node*> Graph::Prerequisites(const Node& node) const {
  return SizesRead(node)
      .Map([&](Dim symbol) { return DefinitionOf(symbol); })
      .Filter([](const Node* definition) { return definition != nullptr; });
}

List<Node*> Graph::InOrder() const {
  // Following pointers through a large graph misses the cache at every step, so the edges are first
  // copied side by side. Those of a node begin at `first[id]`.
  std::vector<int32_t> edges;
  std::vector<size_t> first = {0};
  first.reserve(nodes_.size() + 1);
  for (const Node& node : nodes_) {
    for (const Value operand : node.operands_)
      edges.push_back(static_cast<int32_t>(operand.node().id_));
    if (!sizes_.empty() && !node.is_erased()) {
      for (const Node* definition : Prerequisites(node))
        edges.push_back(static_cast<int32_t>(definition->id_));
    }
    first.push_back(edges.size());
  }

  enum State : char { kUnseen, kOpen, kDone };
  std::vector<State> states(nodes_.size(), kUnseen);
  List<Node*> order;
  std::vector<std::pair<int64_t, size_t>> path;
  const auto open = [&](int64_t id) {
    Require(states[id] != kOpen, "the graph has a cycle");
    if (states[id] == kDone) return;
    states[id] = kOpen;
    path.emplace_back(id, first[id]);
  };
  for (const Node* root : inputs_ + outputs_ + sizes()) {
    open(root->id_);
    while (!path.empty()) {
      auto& [id, next] = path.back();
      if (next < first[id + 1]) {
        open(edges[next++]);
      } else {
        states[id] = kDone;
        order.push_back(const_cast<Node*>(&nodes_[id]));
        path.pop_back();
      }
    }
  }
  return order;
}

Dims SizesRead(const Node& node) {
  if (node.Is(ops::kSize)) return {};
  Dims read;
  for (const Attr& attr : node.attrs().all()) {
    if (const auto* dims = std::get_if<Dims>(&attr.value)) read = read + SymbolsOf(*dims);
  }
  for (const Subgraph& subgraph : node.attrs().subgraphs()) {
    for (const Node* inner : subgraph->InOrder()) {
      read = SymbolsOf(
          read + SizesRead(*inner).Filter([&](Dim symbol) { return !subgraph->Binds(symbol); }));
    }
  }
  return read;
}
// NOLINTEND(misc-no-recursion)

List<Graph*> SubgraphsOf(const Graph& graph) {
  List<Graph*> subgraphs;
  absl::flat_hash_set<Graph*> seen;
  const auto collect = [&](const Graph& outer) {
    for (int64_t id = 0; id < outer.id_limit(); ++id) {
      const Node& node = outer.node(id);
      if (node.is_erased() || !node.op().Has(kSizedByValues) || node.is_unused()) continue;
      for (const Subgraph& subgraph : node.attrs().subgraphs()) {
        if (seen.insert(subgraph.get()).second) subgraphs.push_back(subgraph.get());
      }
    }
  };
  collect(graph);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (int64_t i = 0; i < subgraphs.size(); ++i) collect(*subgraphs[i]);
  return subgraphs;
}

List<Graph*> WithSubgraphs(Graph& graph) { return List<Graph*>{&graph} + SubgraphsOf(graph); }

}  // namespace liteconv
