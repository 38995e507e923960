// Branches and loops. A subgraph of the file sees nothing but its inputs, so the dynamic sizes that
// it takes from the graphs around it become inputs too.
#include "ir/ops/control_flow.h"

#include "converter/tflite/select/select.h"
#include "ir/ops/leaves.h"
#include "ir/ops/lstm.h"
#include "ir/ops/movement.h"
#include "ir/ops/stored.h"

namespace liteconv::tflite {
namespace {

// A kernel may need any size of its operands, so types count as much as attributes.
// NOLINTNEXTLINE(misc-no-recursion): as deep as subgraphs nest, which is limited.
Dims OuterSizes(const Node& node) {
  Dims outer;
  for (const Subgraph& subgraph : node.attrs().subgraphs()) {
    for (const Node* inner : subgraph->InOrder()) {
      Dims sizes = SizesRead(*inner) + OuterSizes(*inner);
      for (const Value result : inner->results()) sizes += result.shape();
      const auto is_outer = [&](Dim symbol) { return !subgraph->Binds(symbol); };
      outer = SymbolsOf(outer + SymbolsOf(sizes).Filter(is_outer));
    }
  }
  return outer;
}

// A value of its own, for a tensor that no node stands for.
Value TensorLike(Value value) {
  return value.graph().Add(ops::kReshape, {value}, {kShape(value.shape())}).result();
}

// The kernel leaves its last state in these tensors for the next invocation, so each invocation
// overwrites them first: by BROADCAST_TO, which the runtime neither folds nor delegates.
Value FreshState(Value state) {
  Graph& graph = state.graph();
  const SharedQuantization& quantization = state.type().quantization;
  Value source = state.constant() ? Constant(graph, state.constant()->Compact()) : state;
  if (const Node* stored = state.DefinedBy(ops::kStored)) {
    source = Stored(Constant(graph, stored->operand(0).constant()->Compact()), quantization);
  }
  return CopyOf(source, ops::kBroadcast, {kShape(state.shape())});
}

// Each gate's rows of the weights or the bias. If they are quantized, they share one scale.
Values Gates(Value all) {
  const Node* stored = all.DefinedBy(ops::kStored);
  const Dim units = FloorDiv(all.dim(0), 4);
  Values gates = Split(stored != nullptr ? stored->operand(0) : all, 0, Dims(4, units));
  for (int64_t gate = 0; stored != nullptr && gate < gates.size(); ++gate) {
    const Quantization& whole = *all.type().quantization;
    gates[gate] = Stored(gates[gate], PerTensor(whole.storage, whole.scales[gate * units.size()]));
  }
  return gates;
}

// LiteRT reads the hidden state's scale from the last of five such tensors. Micro needs none.
Values Intermediates(const Node& lstm) {
  Values tensors;
  while (lstm.type().is_quantized() && tensors.size() < 5) {
    tensors.push_back(Stored(Filled(lstm.graph(), {DType::kI8, {0}}, 0), lstm.type().quantization));
  }
  return tensors;
}

Kernel SelectLstm(const Node& lstm) {
  const auto gates = [&](int64_t operand) { return Gates(lstm.operand(operand)); };
  const Values no_peepholes(3);
  const Values no_projection(2);
  const Values no_normalization(4);
  const Values state = {FreshState(lstm.operand(4)), FreshState(lstm.operand(5))};
  Kernel kernel = MakeKernel(Builtin::UNIDIRECTIONAL_SEQUENCE_LSTM,
                             Values{lstm.operand(0)} + gates(1) + gates(2) + no_peepholes +
                                 gates(3) + no_projection + state + no_normalization,
                             lstm.result(),
                             fb::UnidirectionalSequenceLSTMOptionsT{
                                 .fused_activation_function = fb::ActivationFunctionType::TANH,
                                 .time_major = lstm[kTimeMajor]});
  kernel.variables = state;
  kernel.intermediates = Intermediates(lstm);
  return kernel;
}

}  // namespace

std::optional<Kernel> SelectControlFlow(const Node& node) {
  if (node.Is(ops::kLstm)) return SelectLstm(node);
  if (!node.Is(ops::kIf) && !node.Is(ops::kWhile)) return std::nullopt;
  Kernel kernel{.code = node.Is(ops::kIf) ? Builtin::IF : Builtin::WHILE,
                .outputs = node.results(),
                .passed_sizes = OuterSizes(node)};
  kernel.inputs =
      node.operands() + kernel.passed_sizes.Map([&](Dim size) { return IndexScalar(node, size); });
  if (node.Is(ops::kIf)) {
    kernel.subgraphs = {node[kThen], node[kElse]};
  } else {
    kernel.subgraphs = {node[kCondition], node[kBody]};
    kernel.outputs = kernel.outputs + kernel.inputs.Sub(kernel.outputs.size()).Map(TensorLike);
  }
  return kernel;
}

}  // namespace liteconv::tflite
