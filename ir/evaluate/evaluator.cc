#include "ir/evaluate/evaluator.h"

#include <cfloat>
#include <cmath>
#include <map>
#include <random>

#include "ir/base/allowance.h"
#include "ir/ops/leaves.h"
#include "ir/ops/sizes.h"
#include "ir/ops/stored.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

using Bindings = std::map<std::string, int64_t>;

void Bind(const Node& input, const Tensor& tensor, Bindings& sizes) {
  bool fits = AreCompatible(input.type(), tensor.type());
  for (int64_t axis = 0; fits && axis < tensor.rank(); ++axis) {
    const int64_t size = tensor.sizes()[axis];
    fits = sizes.try_emplace(ToString(input.shape()[axis]), size).first->second == size;
  }
  if (!fits) Refuse("input ", Quote(input.name()), " is ", input.type(), ", not ", tensor.type());
}

}  // namespace

Evaluation::Evaluation(const Graph& graph, const List<Node*>& order, const List<Tensor>& inputs,
                       SizeOf outer)
    : outer_(std::move(outer)), results_(graph.id_limit()), pending_uses_(graph.id_limit(), 0) {
  Require(inputs.size() == graph.inputs().size(), "the model takes ", graph.inputs().size(),
          " inputs, not ", inputs.size());
  for (int64_t i = 0; i < inputs.size(); ++i) {
    Bind(*graph.inputs()[i], inputs[i], sizes_);
    results_[graph.inputs()[i]->id()] = {inputs[i]};
  }
  for (const Node* node : order) {
    Require(!UsesQuantizedTypes(*node), "quantized types must be unfolded before a graph is run");
    for (const Value operand : node->operands()) ++pending_uses_[operand.node().id()];
  }
}

List<Tensor> Evaluation::OperandsOf(const Node& node) const {
  return node.operands().Map(
      [&](Value operand) { return results_[operand.node().id()][operand.index()]; });
}

const List<Tensor>& Evaluation::Run(const Node& node, const NodeRunner& run_node) {
  const SizeOf size_of = [this](Dim symbol) {
    const auto found = sizes_.find(ToString(symbol));
    return found == sizes_.end() ? outer_(symbol) : found->second;
  };
  const List<Tensor> operands = OperandsOf(node);
  for (const Value operand : node.operands()) {
    if (--pending_uses_[operand.node().id()] == 0) results_[operand.node().id()].clear();
  }
  List<Tensor>& computed = results_[node.id()];
  if (node.Is(ops::kOutput)) {
    outputs_.push_back(operands[0]);
  } else if (node.Is(ops::kSize)) {
    const int64_t size = operands[0].values<int64_t>()[0];
    if (size < 0) Refuse(Describe(node), ": the size ", size, " is negative");
    sizes_[ToString(node[kSymbol][0])] = size;
  } else if (!node.Is(ops::kInput)) {
    const auto run = [&] {
      return run_node ? run_node(node, operands, size_of)
                      : node.op().Evaluate(operands, node.attrs().Substitute(size_of), size_of);
    };
    computed = InContext([&] { return At(node); }, run);
  }
  return computed;
}

List<Tensor> Evaluate(const Graph& graph, const List<Tensor>& inputs, const Observer& observe,
                      const NodeRunner& run_node, const SizeOf& outer) {
  const List<Node*> order = graph.InOrder();
  Evaluation evaluation(graph, order, inputs, outer);
  for (const Node* node : order) {
    const List<Tensor>& computed = evaluation.Run(*node, run_node);
    for (int64_t i = 0; observe && i < computed.size(); ++i) observe(node->result(i), computed[i]);
  }
  return evaluation.outputs();
}

Tensor RandomTensor(DType dtype, const Ints& sizes, uint64_t seed) {
  // The standard fixes this engine's numbers, but not those of its distributions.
  std::mt19937_64 engine(seed);
  Allowance::SpendOnTable(ElementCount(sizes));
  List<double> values(ElementCount(sizes));
  for (double& value : values) {
    const double unit = static_cast<double>(engine() >> 11U) * 0x1p-53;
    value = IsFloat(dtype) ? 4 * unit - 2 : std::floor(2 * unit);
  }
  return Tensor::Of(dtype, sizes, values);
}

List<Tensor> RandomInputs(const Graph& graph, uint64_t seed) {
  Bindings sizes;
  return graph.inputs().Map([&](const Node* input) {
    const Ints shape = input->shape().Map([&](Dim dim) {
      if (dim.is_static()) return dim.size();
      return sizes.try_emplace(ToString(dim), 5 + sizes.size()).first->second;
    });
    return RandomTensor(input->type().dtype, shape, seed++);
  });
}

double RelativeError(const Tensor& actual, const Tensor& expected) {
  if (actual.type() != expected.type()) return INFINITY;
  const List<double> got = actual.values<double>();
  const List<double> wanted = expected.values<double>();
  double difference = 0;
  double magnitude = FLT_MIN;
  for (int64_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(wanted[i])) magnitude = std::max(magnitude, std::abs(wanted[i]));
    if (std::isnan(got[i]) != std::isnan(wanted[i])) return INFINITY;
    if (got[i] != wanted[i] && !std::isnan(got[i])) {
      difference = std::max(difference, std::abs(got[i] - wanted[i]));
    }
  }
  return difference / magnitude;
}

}  // namespace liteconv
