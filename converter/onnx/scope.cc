#include "converter/onnx/scope.h"

#include "converter/onnx/ops/op_table.h"
#include "ir/base/limits.h"
#include "ir/ops/leaves.h"
#include "ir/ops/sizes.h"

namespace liteconv::onnx {
namespace {

std::string_view AdviceOn(const proto::NodeProto& node) {
  if (node.domain() == "com.microsoft") {
    return "convert the model as it was before ONNX Runtime optimized it";
  }
  return "";
}

// A 4-bit constant is held in bytes, and only these ops know its range.
void RequireNoStrayNibbles(const proto::NodeProto& node, const Data& operands) {
  const bool has_nibbles = operands.Any([](const Datum& operand) {
    const Value* value = std::get_if<Value>(&operand);
    return value != nullptr && HoldsNibbles(*value);
  });
  if (!has_nibbles) return;
  const List<std::string> takers = {"DequantizeLinear", "GatherBlockQuantized", "Identity",
                                    "QuantizeLinear", "Reshape"};
  Require(takers.Contains(node.op_type()), "it takes no 4-bit tensor");
}

// What a subgraph counts towards the limit on nodes, per level around it. A loop imports its body
// several times, so the work grows exponentially with the depth of loops.
constexpr int64_t kCostOfBody = 100;

}  // namespace

Scope::Scope(ImportState& state, Graph& graph)
    : state_(state), graph_(graph), opset_(state.model.opset()) {
  Index(state.model.graph());
}

Scope::Scope(const Scope& caller, const proto::NodeProto& call,
             const proto::FunctionProto& function)
    : state_(caller.state_),
      graph_(caller.graph_),
      opset_(StandardOpset(function.opset_import(), caller.opset_)),
      depth_(caller.depth_ + 1),
      prefix_(caller.NameOf(call) + '/'),
      arguments_(caller.AttributesOf(call)),
      counter_(caller.counter_) {
  Require(depth_ < limits::kNesting, Code::kOverLimit, "the function ", Quote(function.name()),
          " calls itself, or calls nest deeper than the limit of ", limits::kNesting);
  Index(function.node());
  for (const proto::AttributeProto& fallback : function.attribute_proto()) {
    arguments_.push_back({fallback.name(), &fallback});
  }
  for (int i = 0; i < function.input_size(); ++i) {
    Feed(function.input(i), i < call.input_size() ? caller.data_.at(call.input(i)) : Absent());
  }
}

Scope::Scope(const Scope& outer, const proto::GraphProto& body, Graph& graph)
    : state_(outer.state_),
      graph_(graph),
      opset_(outer.opset_),
      depth_(outer.depth_ + 1),
      prefix_(outer.prefix_),
      arguments_(outer.arguments_),
      outer_(&outer) {
  state_.visited_nodes += kCostOfBody * depth_ + body.input_size() + body.initializer_size();
  Index(body);
}

void Scope::Index(const proto::GraphProto& source) {
  Index(source.node());
  for (const proto::TensorProto& tensor : source.initializer()) {
    initializers_[tensor.name()] = &tensor;
  }
}

void Scope::Index(const Repeated<proto::NodeProto>& nodes) {
  state_.visited_nodes += nodes.size() + 1;
  Require(state_.visited_nodes <= limits::kNodes, Code::kOverLimit,
          "with its functions and loops spelt out, the model has more nodes than the limit of ",
          limits::kNodes);
  for (const proto::NodeProto& node : nodes) {
    for (const std::string& output : node.output()) {
      if (output.empty() || producers_.emplace(output, &node).second) continue;
      Refuse(Code::kDamagedFile, SourceNode{NameOf(node)}, "two nodes compute the tensor ",
             Quote(output));
    }
  }
}

// NOLINTBEGIN(misc-no-recursion): as deep as functions and subgraphs nest, which is limited.
Datum Scope::Import(std::string_view name) {
  // A node needs its inputs, and then what its subgraphs capture.
  struct Step {
    const proto::NodeProto* node;
    Captures::Names needs;
    int64_t next = 0;
    bool has_captures = false;
  };
  List<Step> path;
  absl::flat_hash_set<const proto::NodeProto*> started;
  // Whether the tensor has its value. If not, the node that computes it is put on the path.
  const auto is_ready = [&](std::string_view tensor) {
    const proto::NodeProto* node = Pending(tensor);
    if (node == nullptr) return true;
    if (!started.insert(node).second) {
      Refuse(Code::kDamagedFile, SourceNode{NameOf(*node)}, "the graph has a cycle through ",
             Quote(tensor));
    }
    path.push_back({node, Captures::Names::From(node->input())});
    return false;
  };
  while (!path.empty() || !is_ready(name)) {
    Step& step = path.back();
    if (step.next < step.needs.size()) {
      if (is_ready(step.needs[step.next])) ++step.next;
    } else if (!step.has_captures) {
      step = {step.node, CapturesOf(*step.node), 0, true};
    } else {
      Visit(*step.node);
      path.pop_back();
    }
  }
  return data_[name];
}

Data Scope::ImportBody(const proto::GraphProto& body, Graph& graph, const Data& arguments,
                       const Counter& counter) const {
  Require(body.input_size() == arguments.size(), "its subgraph takes ", body.input_size(),
          " inputs, but is given ", arguments.size());
  const std::string origin = graph.origin();
  Scope inner(*this, body, graph);
  inner.counter_ = counter;
  for (int i = 0; i < body.input_size(); ++i) inner.Feed(body.input(i).name(), arguments[i]);
  Data results;
  for (const proto::ValueInfoProto& output : body.output()) {
    const Datum result = inner.Import(output.name());
    results.push_back(Is<Value>(result) ? graph.Capture(std::get<Value>(result)) : result);
  }
  if (results.Any(Is<Failed>)) throw AlreadyRecorded();
  graph.set_origin(origin);
  return results;
}

void Scope::Visit(const proto::NodeProto& node) {
  const proto::FunctionProto* function = state_.model.Callee(node);
  const Data results = function == nullptr ? Translate(node) : Call(node, *function);
  if (results.empty()) Survey(node);
  for (int i = 0; i < node.output_size(); ++i) {
    // An output that the translation lacks only fails once it is asked for.
    if (i >= results.size() && !results.empty()) {
      missing_outputs_.insert(node.output(i));
    } else {
      data_.try_emplace(node.output(i), results.empty() ? Failed() : results[i]);
    }
  }
}

void Scope::Survey(const proto::NodeProto& node) const {
  for (const proto::GraphProto* body : LiveBodies(node)) {
    if (state_.visited_nodes > limits::kNodes || !state_.surveyed.insert(body).second) continue;
    Scope inner(*this, *body, graph_);
    for (const proto::ValueInfoProto& input : body->input()) inner.Feed(input.name(), Failed());
    for (const proto::ValueInfoProto& output : body->output()) inner.Import(output.name());
  }
}

Data Scope::Call(const proto::NodeProto& node, const proto::FunctionProto& function) {
  Require(!function.output().empty(), Code::kDamagedFile, "the function ", Quote(function.name()),
          " has no output");
  Require(std::ranges::none_of(node.attribute(), &proto::AttributeProto::has_g),
          Code::kUnsupportedNode, "the function ", Quote(function.name()),
          " is given a subgraph, which is not supported");
  Scope body(*this, node, function);
  Data results;
  for (int i = 0; i < std::min(function.output_size(), node.output_size()); ++i) {
    results.push_back(node.output(i).empty() ? Absent() : body.Import(function.output(i)));
  }
  return results;
}
// NOLINTEND(misc-no-recursion)

List<const proto::GraphProto*> Scope::LiveBodies(const proto::NodeProto& node) const {
  const bool is_if = node.op_type() == "If" && node.input_size() == 1;
  const Value* condition = is_if ? std::get_if<Value>(Find(node.input(0))) : nullptr;
  const std::optional<double> truth = condition == nullptr ? std::nullopt : SplatOf(*condition);
  List<const proto::GraphProto*> bodies;
  for (const proto::AttributeProto& attribute : node.attribute()) {
    const bool is_dead = truth && attribute.name() == (*truth == 0 ? "then_branch" : "else_branch");
    if (attribute.has_g() && !is_dead) bodies.push_back(&attribute.g());
  }
  return bodies;
}

Captures::Names Scope::CapturesOf(const proto::NodeProto& node) const {
  Captures::Names names;
  for (const proto::GraphProto* body : LiveBodies(node))
    names = std::move(names) + state_.captures.Of(*body);
  return names;
}

const proto::NodeProto* Scope::Pending(std::string_view name) {
  if (data_.contains(name)) return nullptr;
  const auto producer = producers_.find(name);
  if (producer != producers_.end() && !missing_outputs_.contains(name)) return producer->second;
  Datum datum;
  const auto subject = [&] { return Subject{std::string(name), "tensor " + Quote(name)}; };
  state_.failures.Attempt(subject, [&] { datum = ImportLeaf(name); });
  Feed(name, std::move(datum));
  return nullptr;
}

const Datum* Scope::Find(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->data_.find(name); found != scope->data_.end())
      return &found->second;
  }
  return nullptr;
}

Datum Scope::ImportLeaf(std::string_view name) {
  if (const auto found = initializers_.find(name); found != initializers_.end()) {
    graph_.set_origin(std::string(name));
    return Constant(graph_, state_.model.Read(*found->second));
  }
  if (const auto found = producers_.find(name); found != producers_.end()) {
    Refuse("of the node ", Quote(NameOf(*found->second)), ", ", found->second->op_type(),
           ", this output is not supported");
  }
  if (const Datum* captured = Find(name)) return *captured;
  for (const proto::ValueInfoProto& input : state_.model.graph().input()) {
    Require(input.name() != name, Code::kOptionMismatch, "the outputs need this input",
            Advice("add it to ", Option::kInputs));
  }
  for (const proto::SparseTensorProto& sparse : state_.model.graph().sparse_initializer()) {
    Require(sparse.values().name() != name, "sparse constants are not supported");
  }
  Refuse(Code::kDamagedFile, "it is used, but nothing in the model defines it");
}

Data Scope::Translate(const proto::NodeProto& node) {
  const std::string name =
      IsStandard(node.domain()) ? node.op_type() : Cat(node.domain(), '.', node.op_type());
  const OpRow* row = OpTable().Find(name);
  if (row == nullptr) {
    state_.failures.AddUnsupported(name, NameOf(node), AdviceOn(node));
    return {};
  }
  Data operands;
  for (const std::string& input : node.input()) operands.push_back(data_[input]);
  if (operands.Any(Is<Failed>)) return {};
  graph_.set_origin(NameOf(node));
  const auto subject = [&]() -> Subject {
    const auto types = operands.Map([](const Datum& each) { return Describe(each); });
    return {NameOf(node),
            Cat("node ", Quote(NameOf(node)), ", ", node.op_type(), '(', Join(types, ", "), ')')};
  };
  Data results;
  state_.failures.Attempt(subject, [&] {
    Require(opset_ > 0 || !IsStandard(node.domain()), Code::kDamagedFile,
            "the model names no opset for the standard ops");
    // Other ops also changed in opset 6, but their old forms have attributes that stay unread.
    Require(opset_ >= 6 || (name != "Tile" && name != "Selu"),
            "it means something else before opset 6; use onnx.version_converter");
    RequireNoStrayNibbles(node, operands);
    Operation operation(*this, operands, AttributesOf(node), node.output_size());
    Outputs outputs = row->translate(operation);
    operation.RequireAllAttributesRead();
    Require(!outputs.data.empty(), "it has no value");
    results = std::move(outputs.data);
    for (Datum& each : results) {
      if (Is<Value>(each) && std::get<Value>(each)) each = WithShortSizes(std::get<Value>(each));
    }
  });
  return results;
}

List<Attribute> Scope::AttributesOf(const proto::NodeProto& node) const {
  List<Attribute> attributes;
  for (const proto::AttributeProto& attribute : node.attribute()) {
    if (attribute.ref_attr_name().empty()) {
      attributes.push_back({attribute.name(), &attribute});
      continue;
    }
    const auto argument =
        std::ranges::find(arguments_, attribute.ref_attr_name(), &Attribute::name);
    if (argument != arguments_.end()) attributes.push_back({attribute.name(), argument->value});
  }
  return attributes;
}

// A node without a name goes by its first output. Only nodes that have outputs are ever visited.
std::string Scope::NameOf(const proto::NodeProto& node) const {
  return prefix_ + (node.name().empty() ? node.output(0) : node.name());
}

}  // namespace liteconv::onnx
