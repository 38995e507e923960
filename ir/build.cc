#include "ir/build.h"

#include "ir/evaluate/fold_cost.h"
#include "ir/evaluate/fold_dims.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

Values FoldConstants(const Node& node) {
  if (!node.operands().All([](Value value) { return value.constant() != nullptr; }) ||
      !node.attrs().is_static() || !IsStatic(node.shape())) {
    return {};
  }
  const List<Tensor> operands = node.operands().Map([](Value value) { return *value.constant(); });
  if (!CanAffordFolding(node, operands)) return {};
  return node.op().Evaluate(operands, node.attrs()).Map([&](const Tensor& tensor) {
    return Constant(node.graph(), tensor);
  });
}

}  // namespace

Values Fold(const Node& node) {
  if (!node.op().evaluate || node.op().Has(kSizedByValues) || node.Is(ops::kConstant) ||
      node.Is(ops::kSize))
    return {};
  if (node.op().Has(kIdleIfSameType) && node.type() == node.operand(0).type()) {
    return {node.operand(0)};
  }
  if (node.result_count() == 1 && node.shape().Contains(0) && IsStatic(node.shape())) {
    return {Constant(node.graph(), Tensor(node.type().dtype, Sizes(node.shape()), {}))};
  }
  if (node.Is(ops::kDequantize) || node.op().Has(kRandom)) return {};
  if (const Value weight = FoldQuantizedConstant(node)) return {weight};
  if (Values constants = FoldConstants(node); !constants.empty()) return constants;
  const Value dims = FoldDims(node);
  return dims ? Values{dims} : Values();
}

Values BuildAll(Graph& graph, const Op& op, const Values& operands, Attrs attrs) {
  Node& node = graph.Add(op, operands, std::move(attrs));
  Values folded = Fold(node);
  if (folded.empty()) return node.results();
  graph.Erase(node);
  return folded;
}

Value Build(const Op& op, const Values& operands, Attrs attrs) {
  return BuildAll(operands[0].graph(), op, operands, std::move(attrs))[0];
}

Value Rebuild(const Node& node, const Values& operands, const Attrs& changes) {
  return Build(node.op(), operands, node.attrs().With(changes));
}

}  // namespace liteconv
