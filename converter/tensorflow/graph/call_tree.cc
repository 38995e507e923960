#include "converter/tensorflow/graph/call_tree.h"

#include <charconv>

#include "converter/tensorflow/ops/op_table.h"
#include "ir/base/limits.h"

namespace liteconv::tensorflow {
namespace {

// How many nodes a function call counts as against the limit, since its frame takes more memory.
constexpr int64_t kNodesPerCall = 16;

bool IsCallOp(const std::string& op) {
  return op == "PartitionedCall" || op == "StatefulPartitionedCall";
}

}  // namespace

bool IsIf(const std::string& op) { return op == "If" || op == "StatelessIf"; }
bool IsCase(const std::string& op) { return op == "Case" || op == "StatelessCase"; }
bool IsWhile(const std::string& op) { return op == "While" || op == "StatelessWhile"; }

TensorName::TensorName(std::string_view text) : node(text), is_control(text.starts_with('^')) {
  if (is_control) node.remove_prefix(1);
  const size_t last = node.rfind(':');
  if (last == std::string_view::npos) return;
  uint32_t number = 0;
  const char* const stop = node.data() + node.size();
  const auto [end, error] = std::from_chars(node.data() + last + 1, stop, number);
  if (error != std::errc() || end != stop) return;
  index = number;
  const size_t first = node.find(':');
  if (first < last) argument = node.substr(first + 1, last - first - 1);
  node = node.substr(0, first);
}

const proto::NodeDef& Site::def() const { return frame->body.nodes[index]; }
int64_t Site::id() const { return frame->first_id + index; }

std::string Site::name() const {
  std::string name = def().name();
  for (Site call = frame->caller; call.frame != nullptr; call = call.frame->caller) {
    // "dense/StatefulPartitionedCall_1" says no more than "dense/".
    const std::string& scope = call.def().name();
    const size_t leaf = scope.rfind('/') + 1;
    name.insert(0, scope.find(call.op(), leaf) == leaf ? scope.substr(0, leaf) : scope + '/');
  }
  return name;
}

Body::Body(const google::protobuf::RepeatedPtrField<proto::NodeDef>& nodes,
           const proto::FunctionDef* function)
    : nodes(nodes), function(function) {
  node_positions.reserve(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) {
    const std::string& name = nodes[i].name();
    if (!node_positions.emplace(name, i).second)
      Refuse(Code::kDamagedFile, "two nodes are named ", Quote(name));
  }
  for (int i = 0; function != nullptr && i < function->signature().input_arg_size(); ++i) {
    argument_positions.emplace(function->signature().input_arg(i).name(), i);
  }
}

List<Site> Frame::sites() const {
  List<Site> all;
  for (int i = 0; i < body.nodes.size(); ++i) all.push_back({this, i});
  return all;
}

CallTree::CallTree(const ProtoFile& file, const proto::GraphDef& graph)
    : file_(file), id_limit_(graph.node_size()) {
  for (const proto::FunctionDef& function : graph.library().function()) {
    functions_.emplace(function.signature().name(), &function);
  }
  // Each Body is made first: Abseil's maps do not survive a constructor that refuses.
  frames_.push_back({bodies_.try_emplace(nullptr, Body(graph.node(), nullptr)).first->second});
}

const Frame* CallTree::Open(Site caller, const std::string& function_name) {
  const auto found = functions_.find(function_name);
  if (found == functions_.end()) {
    Refuse(Code::kDamagedFile, SourceNode{caller.name()}, "node ", Quote(caller.name()),
           " calls the function ", Quote(function_name),
           ", which the file does not have; is it truncated?");
  }
  const proto::FunctionDef* function = found->second;
  Require(caller.frame->depth < limits::kNesting, Code::kOverLimit, "the function ",
          Quote(function_name), " is recursive, or calls nest deeper than the limit of ",
          limits::kNesting);
  Require(id_limit_ < limits::kNodes, Code::kOverLimit,
          "with its functions inlined, the graph is over the limit of ", limits::kNodes, " nodes");
  if (!bodies_.contains(function)) {
    bodies_.try_emplace(function, Body(file_.Complete(*function).node_def(), function));
  }
  const Body& body = bodies_.at(function);
  frames_.push_back({body, caller, caller.frame->depth + 1, id_limit_});
  id_limit_ += body.nodes.size() + kNodesPerCall;
  return &frames_.back();
}

const Frame* CallTree::Callee(Site site) {
  const bool is_call_op = IsCallOp(site.op());
  if (!is_call_op && !functions_.contains(site.op())) return nullptr;
  const Frame*& callee = callees_[site.id()];
  if (callee != nullptr) return callee;
  return callee = Open(site, is_call_op ? AttrOf(site.def(), "f").func().name() : site.op());
}

const List<const Frame*>& CallTree::Subroutines(Site site) {
  if (const auto known = subroutines_.find(site.id()); known != subroutines_.end()) {
    return known->second;
  }
  const auto open = [&](std::string_view attribute) {
    return Open(site, AttrOf(site.def(), attribute).func().name());
  };
  List<const Frame*> frames;
  if (IsIf(site.op())) {
    frames = {open("else_branch"), open("then_branch")};
  } else if (IsWhile(site.op())) {
    frames = {open("cond"), open("body")};
  } else if (IsCase(site.op())) {
    for (const auto& branch : AttrOf(site.def(), "branches").list().func()) {
      frames.push_back(Open(site, branch.name()));
    }
  }
  return subroutines_[site.id()] = std::move(frames);
}

// Inside a function, an index counts from the start of one of the op's output arguments.
int64_t CallTree::FirstOutput(const std::string& op, std::string_view argument) const {
  if (argument.empty()) return 0;
  List<std::string_view> arguments;
  if (const OpRow* row = OpTable().Find(op)) {
    arguments = row->traits.outputs;
  } else if (const auto found = functions_.find(op); found != functions_.end()) {
    for (const auto& each : found->second->signature().output_arg())
      arguments.push_back(each.name());
  }
  return arguments.Contains(argument) ? arguments.IndexOf(argument) : arguments.size();
}

Endpoint CallTree::Find(const Frame& frame, std::string_view name) const {
  for (const Frame* scope = &frame;; scope = scope->caller.frame) {
    const Body& body = scope->body;
    const TensorName parsed(name);
    const auto argument = body.argument_positions.find(parsed.node);
    if (parsed.argument.empty() && argument != body.argument_positions.end()) {
      const proto::NodeDef& call = scope->caller.def();
      const int position = argument->second + (IsIf(call.op()) || IsCase(call.op()) ? 1 : 0);
      if (position >= call.input_size() || call.input(position).starts_with('^')) {
        Refuse(Code::kDamagedFile, SourceNode{scope->caller.name()}, "node ",
               Quote(scope->caller.name()), " passes too few arguments to its function");
      }
      if (IsWhile(call.op())) return {scope->caller, position};
      name = call.input(position);
      continue;
    }
    const auto node = body.node_positions.find(parsed.node);
    if (node == body.node_positions.end()) {
      Refuse(Code::kDamagedFile, "the graph refers to ", Quote(name),
             ", but has no such node; is the file truncated?");
    }
    const Site site{scope, node->second};
    return {site, FirstOutput(site.op(), parsed.argument) + parsed.index};
  }
}

List<Endpoint> CallTree::Operands(Site site) const {
  if (const auto other = rewiring_.operands.find(site.id()); other != rewiring_.operands.end()) {
    return other->second;
  }
  List<Endpoint> operands;
  InContext([&] { return Cat("node ", Quote(site.name())); },
            [&] {
              for (const std::string& input : site.def().input()) {
                if (!input.starts_with('^')) operands.push_back(Find(*site.frame, input));
              }
            });
  return operands;
}

List<Endpoint> CallTree::Inputs(Site site) const {
  List<Endpoint> inputs = Operands(site);
  for (const std::string& input : site.def().input()) {
    if (input.starts_with('^')) inputs.push_back(Find(*site.frame, input));
  }
  return inputs;
}

int64_t CallTree::ResultCount(const Frame& callee) const {
  const auto more = rewiring_.more_results.find(&callee);
  return callee.body.function->signature().output_arg_size() +
         (more == rewiring_.more_results.end() ? 0 : more->second.size());
}

Endpoint CallTree::Result(const Frame& callee, int64_t output) const {
  const proto::FunctionDef& function = *callee.body.function;
  if (const int64_t extra = output - function.signature().output_arg_size();
      extra >= 0 && output < ResultCount(callee)) {
    return rewiring_.more_results.at(&callee)[extra];
  }
  if (output < function.signature().output_arg_size()) {
    const std::string& name = function.signature().output_arg(static_cast<int>(output)).name();
    for (const auto& result : function.ret()) {
      if (result.key() == name) return Find(callee, result.value());
    }
  }
  Refuse(Code::kDamagedFile, SourceNode{callee.caller.name()}, "node ", Quote(callee.caller.name()),
         " has no output ", output);
}

Endpoint CallTree::Enter(Endpoint endpoint, const Cuts& cuts) {
  Cuts passed;
  while (!cuts.contains(endpoint)) {
    const Frame* callee = Callee(endpoint.site);
    if (callee == nullptr) break;
    if (!passed.insert(endpoint).second) {
      Refuse(Code::kDamagedFile, SourceNode{endpoint.site.name()},
             "the graph has a cycle through node ", Quote(endpoint.site.name()));
    }
    endpoint = Result(*callee, endpoint.output);
  }
  return endpoint;
}

List<Site> CallTree::Reach(List<Endpoint> pending, const Cuts& cuts, bool with_effects) {
  List<Site> reached;
  absl::flat_hash_set<int64_t> seen;
  while (!pending.empty()) {
    const Endpoint endpoint = with_effects ? pending.back() : Enter(pending.back(), cuts);
    pending.pop_back();
    const Site site = endpoint.site;
    if (cuts.contains(endpoint) || !seen.insert(site.id()).second) continue;
    reached.push_back(site);
    for (const Endpoint input : with_effects ? Inputs(site) : Operands(site))
      pending.push_back(input);
    if (!with_effects) continue;
    const Frame* callee = Callee(site);
    for (const Frame* frame : callee == nullptr ? Subroutines(site) : List<const Frame*>{callee}) {
      for (const Site inner : frame->sites()) pending.push_back({inner});
    }
  }
  return reached;
}

}  // namespace liteconv::tensorflow
