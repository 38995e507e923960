#include "passes/quantize/unfold.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/stored.h"
#include "passes/kernels/integer_forms.h"

namespace liteconv {
namespace {

// A quantization as the operands of the explicit ops.
struct Parameters {
  Value scale, zero_point;
};

// `sizes` is the shape for a list of parameters. A single one becomes a scalar.
Parameters ParametersOf(Graph& graph, const Quantization& quantization, const Ints& sizes = {}) {
  const auto constant = [&](DType dtype, const auto& numbers) {
    return Constant(graph, Tensor::Of(dtype, numbers.size() == 1 ? Ints() : sizes, numbers));
  };
  for (const int64_t zero_point : quantization.zero_points) {
    Require(zero_point >= INT32_MIN && zero_point <= INT32_MAX, "the zero point ", zero_point,
            " does not fit i32");
  }
  return {constant(DType::kF32, quantization.scales),
          constant(DType::kI32, quantization.zero_points)};
}

// A quantized value stands for `real` inside the graph, but leaves it as `integers`.
void Redirect(const List<Use>& uses, Value real, Value integers) {
  for (const Use use : uses) {
    real.graph().SetOperand(*use.user, use.operand, use.user->Is(ops::kOutput) ? integers : real);
  }
}

bool HasBlocksAlongRows(const Type& type) {
  const Quantization& quantization = *type.quantization;
  return quantization.granularity == Granularity::kBlock && type.rank() == 2 &&
         quantization.axis == 1 && quantization.storage == StorageType::kI4 &&
         quantization.block_size % kBlockUnit == 0;
}

Value RealValuesOf(const Node& stored) {
  Value integers = stored.operand(0);
  if (!stored.type().is_quantized()) return integers;
  const Quantization& quantization = *stored.type().quantization;
  Ints sizes = quantization.ParameterSizes(stored.shape());
  const bool has_blocks = quantization.granularity == Granularity::kBlock;
  if (HasBlocksAlongRows(stored.type())) {
    const auto spread = [&](Value parameter) {
      const Tensor each = parameter.constant()->Broadcast(sizes);
      return Constant(stored.graph(), SpreadOverBlocks(each, quantization.block_size));
    };
    const auto [scale, zero_point] = ParametersOf(stored.graph(), quantization, sizes);
    return Dequantize(integers, spread(scale), spread(zero_point));
  }
  if (has_blocks) {
    // With an axis of its own for the position in a block, the scales broadcast.
    integers =
        Reshape(integers, ToDims(sizes.Inserting(quantization.axis + 1, quantization.block_size)));
    sizes = sizes.Inserting(quantization.axis + 1, 1);
  }
  const auto [scale, zero_point] = ParametersOf(stored.graph(), quantization, sizes);
  if (!has_blocks && BitWidth(quantization.storage) <= 16) {
    return Dequantize(integers, scale, zero_point);
  }
  return Reshape((Cast(integers, DType::kF32) - Cast(zero_point, DType::kF32)) * scale,
                 stored.shape());
}

void UnfoldInput(Node& input) {
  Graph& graph = input.graph();
  const Type type = input.type();
  const auto [scale, zero_point] = ParametersOf(graph, *type.quantization);
  // Only an unused input can change its type.
  const Value stand_in = Filled(graph, type.Expressed(), 0);
  graph.ReplaceUses(input.result(), stand_in);
  graph.Retype(input, type.Held());
  Redirect(List<Use>(stand_in.uses()), Dequantize(input.result(), scale, zero_point),
           input.result());
}

// Makes the users of `value` read `real`, rounded as the type of `value` says.
void UnfoldComputed(Value value, Value real) {
  Graph& graph = value.graph();
  const SharedQuantization quantization = value.type().quantization;
  if (!quantization) return graph.ReplaceUses(value, real);
  graph.SetQuantization(value, nullptr);
  const StorageType storage = quantization->storage;
  Require(BitWidth(storage) <= 32, "only a stored constant can be quantized to ", storage);
  const Levels levels{static_cast<int64_t>(Lowest(storage)),
                      static_cast<int64_t>(Highest(storage))};
  const auto [scale, zero_point] = ParametersOf(graph, *quantization);
  // A copy, taken before the nodes below become users too.
  const auto uses = List<Use>::From(value.uses());
  const Value rounded = FakeQuant(real, scale, zero_point, levels);
  Redirect(uses, rounded, Quantize(real, scale, zero_point, HolderOf(storage), levels));
}

void UnfoldNode(Node& node) {
  if (node.Is(ops::kInput)) {
    UnfoldInput(node);
  } else if (node.Is(ops::kStored)) {
    Redirect(List<Use>(node.result().uses()), RealValuesOf(node), node.operand(0));
  } else if (node.Is(ops::kRecode)) {
    UnfoldComputed(node.result(), node.operand(0));
  } else {
    for (const Value result : node.results()) UnfoldComputed(result, result);
  }
}

void Record(const Node& node, Unfolded& unfolded) {
  unfolded.lacked_scales |= node.Is(ops::kRecode) && !node.type().is_quantized() &&
                            !node.operand(0).type().is_quantized();
  unfolded.had_hybrid_layers |=
      IsLayer(node) && node.operand(1).type().is_quantized() && !node.has_quantized_result();
  for (const Value result : node.results()) {
    const SharedQuantization& quantization = result.type().quantization;
    if (!quantization) continue;
    unfolded.had_int16_activations |=
        quantization->storage == StorageType::kI16 && !node.Is(ops::kStored);
    if (HasBlocksAlongRows(result.type())) continue;
    if (BitWidth(quantization->storage) < 8 || quantization->granularity == Granularity::kBlock) {
      unfolded.widened.push_back(result.type());
    }
  }
}

}  // namespace

Unfolded UnfoldQuantization(Graph& graph) {
  Unfolded unfolded;
  if (!UsesQuantizedTypes(graph)) return unfolded;
  for (Graph* each : WithSubgraphs(graph)) {
    const List<Node*> order = each->InOrder();
    for (const Node* node : order) Record(*node, unfolded);
    for (Node* node : order) {
      if (!UsesQuantizedTypes(*node)) continue;
      each->set_origin(node->name());
      InContext([&] { return At(*node); }, [&] { UnfoldNode(*node); });
    }
    each->EraseUnused();
  }
  return unfolded;
}

}  // namespace liteconv
