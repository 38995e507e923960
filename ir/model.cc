#include "ir/model.h"

#include "ir/equivalence.h"

namespace liteconv {

Graph& Model::AddSignature(std::unique_ptr<Graph> graph) {
  signatures.push_back({graph->name(), graphs.size()});
  return *graphs.emplace_back(std::move(graph));
}

List<std::string> Model::keys() const {
  return signatures.Map([](const Signature& signature) { return signature.key; });
}

List<Variable> Model::variables() const {
  List<Variable> all;
  std::set<std::string> names;
  for (const auto& graph : graphs) {
    all += graph->variables().Filter(
        [&](const Variable& each) { return names.insert(each.name).second; });
  }
  return all;
}

void Model::MergeEqualGraphs() {
  List<std::unique_ptr<Graph>> distinct;
  Ints new_positions;
  for (std::unique_ptr<Graph>& graph : graphs) {
    int64_t position = 0;
    while (position < distinct.size() && !AreEquivalent(*distinct[position], *graph)) ++position;
    new_positions.push_back(position);
    if (position == distinct.size()) distinct.push_back(std::move(graph));
  }
  graphs = std::move(distinct);
  for (Signature& signature : signatures) signature.graph = new_positions[signature.graph];
}

Model Model::Clone() const {
  return {graphs.Map([](const std::unique_ptr<Graph>& graph) { return graph->Clone(); }),
          signatures, metadata, source_kernels, has_explicit_state};
}

}  // namespace liteconv
