#include "ir/ops/inline.h"

#include "absl/container/flat_hash_map.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

using Renaming = absl::flat_hash_map<Dim, Dim>;

// NOLINTBEGIN(misc-no-recursion): as deep as subgraphs nest, which is limited.
class Copier {
 public:
  // `sizes` has the symbols that mean something else in `graph` than around `source`.
  Copier(Graph& graph, const Graph& source, const Values& arguments, Renaming sizes)
      : graph_(graph), source_(source), sizes_(std::move(sizes)), copies_(source.id_limit()) {
    Require(arguments.size() == source.inputs().size(), "subgraph ", Quote(source.name()),
            " takes ", source.inputs().size(), " values, not ", arguments.size());
    for (int64_t i = 0; i < arguments.size(); ++i) {
      const Node& input = *source.inputs()[i];
      copies_[input.id()] = {arguments[i]};
      for (int64_t axis = 0; arguments[i] && axis < input.type().rank(); ++axis) {
        if (input.shape()[axis].is_symbol()) sizes_[input.shape()[axis]] = arguments[i].dim(axis);
      }
    }
    for (const Node* size : source.sizes()) sizes_[(*size)[kSymbol][0]] = graph.NewSize();
  }

  Values Copy(const Ints& wanted, const Replacer& replace = nullptr) {
    const List<Node*> order = source_.InOrder();
    const List<Node*> outputs = source_.outputs().Pick(wanted);
    const List<char> is_needed = Needed(outputs);
    const std::string origin = graph_.origin();
    for (const Node* node : order) {
      if (is_needed[node->id()] == 0 || node->Is(ops::kInput) || node->Is(ops::kOutput)) continue;
      graph_.set_origin(node->name());
      const Value other =
          replace ? replace(graph_, node->result(), [&](Value value) { return CopyOfValue(value); })
                  : Value();
      copies_[node->id()] = other ? Values{other} : CopyNode(*node);
    }
    graph_.set_origin(origin);
    return outputs.Map([&](const Node* output) { return CopyOfValue(output->operand(0)); });
  }

 private:
  // A size is needed by whatever reads it or has it, which may come before its definition.
  List<char> Needed(List<Node*> pending) const {
    List<char> is_needed(source_.id_limit(), 0);
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      if (std::exchange(is_needed[node.id()], 1) != 0) continue;
      for (const Value operand : node.operands()) pending.push_back(&operand.node());
      Dims sizes = SizesRead(node);
      for (const Value result : node.results()) sizes += result.shape();
      for (const Dim symbol : SymbolsOf(sizes)) {
        if (Node* definition = source_.DefinitionOf(symbol)) pending.push_back(definition);
      }
    }
    return is_needed;
  }

  Dim Renamed(Dim symbol) const {
    const auto found = sizes_.find(symbol);
    return found == sizes_.end() ? symbol : found->second;
  }

  Value CopyOfValue(Value value) {
    return graph_.Capture(copies_[value.node().id()][value.index()]);
  }

  Subgraph CopySubgraph(const Graph& inner) const {
    Subgraph copy = std::make_shared<Graph>(inner.name(), graph_);
    const Values inputs = inner.inputs().Map([&](const Node* input) {
      const Dims shape = input->shape().Map(
          [&](Dim dim) { return dim.Substitute([&](Dim symbol) { return Renamed(symbol); }); });
      return copy->AddInput(input->name(), {input->type().dtype, shape});
    });
    const Values results = Copier(*copy, inner, inputs, sizes_).Copy(Range(inner.outputs().size()));
    for (int64_t i = 0; i < results.size(); ++i)
      copy->AddOutput(inner.outputs()[i]->name(), results[i]);
    copy->Detach();
    return copy;
  }

  Values CopyNode(const Node& node) {
    List<Attr> attrs = node.attrs().Substitute([&](Dim symbol) { return Renamed(symbol); }).all();
    for (Attr& attr : attrs) {
      if (auto* inner = std::get_if<Subgraph>(&attr.value)) *inner = CopySubgraph(**inner);
    }
    if (node.Is(ops::kDims)) {
      return {FromDims(graph_, node.type(), Attrs(attrs)[kElements])};
    }
    Values operands = node.operands().Map([&](Value operand) { return CopyOfValue(operand); });
    if (const std::optional<Dims> known =
            node.Is(ops::kSize) ? KnownDims(operands[0]) : std::nullopt) {
      sizes_[node[kSymbol][0]] = (*known)[0];
      return operands;
    }
    return BuildAll(graph_, node.op(), operands, Attrs(attrs));
  }

  Graph& graph_;
  const Graph& source_;
  Renaming sizes_;
  List<Values> copies_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Values Inline(Graph& graph, const Graph& subgraph, const Values& arguments, const Ints& wanted) {
  return Copier(graph, subgraph, arguments, {}).Copy(wanted);
}

Values InlineWith(Graph& graph, const Graph& subgraph, const Values& arguments,
                  const Replacer& replace) {
  return Copier(graph, subgraph, arguments, {}).Copy(Range(subgraph.outputs().size()), replace);
}

// NOLINTNEXTLINE(misc-no-recursion): the parts of a quantized constant are plain ones.
Value Recreate(Graph& graph, Value value) {
  if (!IsWeight(value) && !value.DefinedBy(ops::kDims)) return {};
  const Node& node = value.node();
  const Values parts = node.operands().Map([&](Value part) { return Recreate(graph, part); });
  return graph.Add(node.op(), parts, node.attrs()).result();
}

Values Inline(Graph& graph, const Graph& subgraph, const Values& arguments) {
  return Inline(graph, subgraph, arguments, Range(subgraph.outputs().size()));
}

}  // namespace liteconv
