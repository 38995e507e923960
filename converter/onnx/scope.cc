#include "converter/onnx/scope.h"

#include "converter/onnx/op_table.h"
#include "ir/limits.h"
#include "ir/ops/leaves.h"

namespace liteconv::onnx {
namespace {

std::string_view AdviceOn(const proto::NodeProto& node) {
  if (node.domain() == "com.microsoft") {
    return "convert the model as it was before ONNX Runtime optimized it";
  }
  if (node.op_type().starts_with("Random") || node.op_type() == "Bernoulli") {
    return "if this is dropout, call model.eval() before exporting";
  }
  return "";
}

}  // namespace

Scope::Scope(Context& context, Graph& graph)
    : context_(context), graph_(graph), opset_(context.model.opset()) {
  Index(context.model.graph().node());
  for (const proto::TensorProto& tensor : context.model.graph().initializer()) {
    initializers_[tensor.name()] = &tensor;
  }
}

Scope::Scope(const Scope& caller, const proto::NodeProto& call,
             const proto::FunctionProto& function)
    : context_(caller.context_),
      graph_(caller.graph_),
      opset_(StandardOpset(function.opset_import(), caller.opset_)),
      depth_(caller.depth_ + 1),
      prefix_(caller.NameOf(call) + '/'),
      arguments_(caller.AttributesOf(call)) {
  Require(depth_ < limits::kNesting, "the function ", Quote(function.name()),
          " calls itself, or calls nest deeper than the limit of ", limits::kNesting);
  Index(function.node());
  for (const proto::AttributeProto& fallback : function.attribute_proto()) {
    arguments_.push_back({fallback.name(), &fallback});
  }
  for (int i = 0; i < function.input_size(); ++i) {
    if (i < call.input_size() && !caller.IsLeftOut(call.input(i))) {
      Feed(function.input(i), caller.values_.at(call.input(i)));
    } else {
      left_out_.push_back(function.input(i));
    }
  }
}

void Scope::Index(const Repeated<proto::NodeProto>& nodes) {
  context_.visited_nodes += nodes.size() + 1;
  Require(context_.visited_nodes <= limits::kNodes,
          "with its functions inlined, the model has more nodes than the limit of ",
          limits::kNodes);
  for (const proto::NodeProto& node : nodes) {
    for (const std::string& output : node.output()) {
      if (output.empty() || producers_.emplace(output, &node).second) continue;
      Refuse("two nodes compute the tensor ", Quote(output));
    }
  }
}

// NOLINTBEGIN(misc-no-recursion): as deep as functions nest, which is limited.
Value Scope::Import(std::string_view name) {
  struct Step {
    const proto::NodeProto* node;
    int next_input = 0;
  };
  List<Step> path;
  absl::flat_hash_set<const proto::NodeProto*> started;
  // Otherwise it starts on the tensor's node.
  const auto is_ready = [&](std::string_view tensor) {
    const proto::NodeProto* node = Pending(tensor);
    if (node == nullptr) return true;
    if (!started.insert(node).second) Refuse("the graph has a cycle through ", Quote(tensor));
    path.push_back({node});
    return false;
  };
  while (!path.empty() || !is_ready(name)) {
    const auto [node, next_input] = path.back();
    if (next_input == node->input_size()) {
      Visit(*node);
      path.pop_back();
    } else if (is_ready(node->input(next_input))) {
      ++path.back().next_input;
    }
  }
  Require(!IsLeftOut(name), "an output has no value");
  return values_[name];
}

void Scope::Visit(const proto::NodeProto& node) {
  const proto::FunctionProto* function = context_.model.Callee(node);
  const Values results = function == nullptr ? Translate(node) : Call(node, *function);
  for (int i = 0; i < node.output_size(); ++i) {
    // An output that the translation lacks only fails once it is asked for.
    if (i >= results.size() && !results.empty()) {
      missing_outputs_.insert(node.output(i));
    } else if (!node.output(i).empty()) {
      values_.try_emplace(node.output(i), results.empty() ? Value() : results[i]);
    }
  }
}

Values Scope::Call(const proto::NodeProto& node, const proto::FunctionProto& function) {
  Require(!function.output().empty(), "the function ", Quote(function.name()), " has no output");
  Scope body(*this, node, function);
  Values results;
  for (int i = 0; i < std::min(function.output_size(), node.output_size()); ++i) {
    results.push_back(node.output(i).empty() ? Value() : body.Import(function.output(i)));
  }
  return results;
}
// NOLINTEND(misc-no-recursion)

const proto::NodeProto* Scope::Pending(std::string_view name) {
  if (IsLeftOut(name) || values_.contains(name)) return nullptr;
  const auto producer = producers_.find(name);
  if (producer != producers_.end() && !missing_outputs_.contains(name)) return producer->second;
  Value value;
  try {
    value = ImportLeaf(name);
  } catch (const Refusal& refusal) {
    context_.failures.AddRefusal(Cat("tensor ", Quote(name), ": ", refusal.what()));
  }
  Feed(name, value);
  return nullptr;
}

Value Scope::ImportLeaf(std::string_view name) {
  if (const auto found = initializers_.find(name); found != initializers_.end()) {
    graph_.set_origin(std::string(name));
    return Constant(graph_, context_.model.Read(*found->second));
  }
  if (const auto found = producers_.find(name); found != producers_.end()) {
    Refuse("of the node ", Quote(NameOf(*found->second)), ", ", found->second->op_type(),
           ", this output is not supported");
  }
  for (const proto::ValueInfoProto& input : context_.model.graph().input()) {
    Require(input.name() != name, "the outputs need this input; add it to --inputs");
  }
  for (const proto::SparseTensorProto& sparse : context_.model.graph().sparse_initializer()) {
    Require(sparse.values().name() != name, "sparse constants are not supported");
  }
  Refuse("it is used, but nothing in the model defines it");
}

Values Scope::Translate(const proto::NodeProto& node) {
  const std::string name =
      IsStandard(node.domain()) ? node.op_type() : Cat(node.domain(), '.', node.op_type());
  const OpRow* row = OpTable().Find(name);
  if (row == nullptr) {
    context_.failures.AddUnsupported(name, NameOf(node), AdviceOn(node));
    return {};
  }
  Values operands;
  for (const std::string& input : node.input()) {
    operands.push_back(IsLeftOut(input) ? Value() : values_[input]);
    if (!IsLeftOut(input) && !operands.back()) return {};
  }
  graph_.set_origin(NameOf(node));
  try {
    Require(opset_ > 0, "the model names no opset for the standard ops");
    Operation operation(context_.model, graph_, opset_, operands, AttributesOf(node),
                        node.output_size());
    Results results = row->translate(operation);
    operation.RequireAllAttributesRead();
    Require(!results.values.empty(), "it has no value");
    return std::move(results.values);
  } catch (const Refusal& refusal) {
    const auto types = operands.Map([](Value each) { return each ? Cat(each.type()) : "none"; });
    context_.failures.AddRefusal(Cat("node ", Quote(NameOf(node)), ", ", node.op_type(), '(',
                                     Join(types, ", "), "): ", refusal.what()));
    return {};
  }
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

// Nodes need not have names, but one that is visited has an output.
std::string Scope::NameOf(const proto::NodeProto& node) const {
  return prefix_ + (node.name().empty() ? node.output(0) : node.name());
}

}  // namespace liteconv::onnx
