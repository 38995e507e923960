// Graph::Clone(), which copies a graph field by field instead of building it again: nothing folds,
// and ids and the order of uses stay, so the clone converts to the same bytes.
#include <map>

#include "ir/graph.h"

namespace liteconv {

// NOLINTBEGIN(misc-no-recursion): as deep as subgraphs nest, which is limited.
class Graph::Cloner {
 public:
  explicit Cloner(int64_t sizes_named) : sizes_named_(std::make_shared<int64_t>(sizes_named)) {}

  std::unique_ptr<Graph> Clone(const Graph& graph) {
    Assert(graph.outer_ == nullptr, "a subgraph is cloned while it is being built");
    auto clone = std::make_unique<Graph>(graph.name_);
    clone->origin_ = graph.origin_;
    clone->sizes_named_ = sizes_named_;
    clone->nodes_ = graph.nodes_;
    const auto twin = [&](const Node* node) { return &clone->node(node->id()); };
    for (Node& node : clone->nodes_) {
      if (node.is_erased()) continue;
      node.graph_ = clone.get();
      for (Value& operand : node.operands_) operand = {twin(&operand.node()), operand.index()};
      for (Node::Result& result : node.results_) {
        for (Use& use : result.uses) use.user = twin(use.user);
      }
      if (!node.attrs_.subgraphs().empty()) node.attrs_ = WithClonedSubgraphs(node.attrs_);
    }
    clone->inputs_ = graph.inputs_.Map(twin);
    clone->outputs_ = graph.outputs_.Map(twin);
    clone->variables_ = graph.variables_;
    clone->input_names_ = graph.input_names_;
    clone->output_names_ = graph.output_names_;
    for (const auto& [symbol, node] : graph.sizes_) clone->sizes_[symbol] = twin(node);
    return clone;
  }

 private:
  Attrs WithClonedSubgraphs(const Attrs& attrs) {
    List<Attr> all = attrs.all();
    for (Attr& attr : all) {
      auto* subgraph = std::get_if<Subgraph>(&attr.value);
      if (subgraph == nullptr) continue;
      Subgraph& clone = subgraphs_[subgraph->get()];
      if (clone == nullptr) clone = Clone(**subgraph);
      *subgraph = clone;
    }
    return Attrs(std::move(all));
  }

  std::shared_ptr<int64_t> sizes_named_;
  // Nodes that share a subgraph share its clone.
  std::map<const Graph*, Subgraph> subgraphs_;
};
// NOLINTEND(misc-no-recursion)

std::unique_ptr<Graph> Graph::Clone() const { return Cloner(*sizes_named_).Clone(*this); }

}  // namespace liteconv
