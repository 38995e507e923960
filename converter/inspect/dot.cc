#include "converter/inspect/dot.h"

#include "absl/strings/str_replace.h"
#include "converter/support/text.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"

namespace liteconv {
namespace {

// Graphviz reads backslash escapes and HTML entities in a label.
std::string Label(const List<std::string>& lines) {
  constexpr size_t kLongest = 48;
  const List<std::string> escaped = lines.Map([](const std::string& line) {
    const std::string cut =
        line.size() > kLongest ? "..." + line.substr(line.size() - kLongest) : line;
    return absl::StrReplaceAll(Printable(cut), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
  });
  return Cat("label=\"", Join(escaped, "\\n"), '"');
}

std::string_view Colour(const Node& node) {
  if (node.Is(ops::kInput) || node.Is(ops::kOutput)) return "#d5e8d4";
  if (node.Is(ops::kTranspose)) return "#f8cecc";
  return node.op().Has(kElementwise) || node.op().Has(kMovesData) ? "#f5f5f5" : "#dae8fc";
}

std::string DrawNode(const Node& node, const std::string& prefix) {
  List<std::string> lines = {std::string(node.op().name), node.name()};
  if (node.Is(ops::kTranspose)) lines[0] += Cat(' ', node[kPerm]);
  std::string edges;
  for (const Value operand : node.operands()) {
    if (!IsWeight(operand)) {
      edges += Cat(prefix, operand.node().id(), " -> ", prefix, node.id(), " [",
                   Label({Cat(' ', operand.type())}), "]\n");
    } else if (operand.rank() > 0) {
      lines.push_back(ToString(operand.type()));
    }
  }
  return Cat(prefix, node.id(), " [", Label(lines), " fillcolor=\"", Colour(node), "\"]\n", edges);
}

}  // namespace

std::string ToDot(const Module& module) {
  // The limits keep the layout of a model with thousands of ops to seconds.
  std::string text =
      "digraph model {\n"
      "graph [fontname=sans ranksep=0.3 nslimit=8 mclimit=0.5 color=lightgray]\n"
      "node [fontname=sans fontsize=10 shape=box style=\"rounded,filled\" color=gray40]\n"
      "edge [fontname=sans fontsize=9 color=gray40 arrowsize=0.6]\n";
  for (int64_t i = 0; i < module.size(); ++i) {
    text += Cat("subgraph cluster_", i, " {\n", Label({module[i]->name()}), '\n');
    for (const Node* node : module[i]->InOrder()) {
      if (node->Is(ops::kOutput) || !IsWeight(node->result()))
        text += DrawNode(*node, Cat('g', i, '_'));
    }
    text += "}\n";
  }
  return text + "}\n";
}

}  // namespace liteconv
