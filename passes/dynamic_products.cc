#include "passes/dynamic_products.h"

#include <ranges>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// Goes up from `value` past reshapes and transposes, and lists them with the last first.
Value BeforeMoves(Value value, List<const Node*>& moves) {
  for (; value.DefinedBy(ops::kReshape) || value.DefinedBy(ops::kTranspose);
       value = value.node().operand(0)) {
    moves.push_back(&value.node());
  }
  return value;
}

Value AfterMoves(Value value, const List<const Node*>& moves) {
  for (const Node* move : std::views::reverse(moves)) value = Rebuild(*move, {value});
  return value;
}

Value BeforeCasts(Value value) {
  while (value.DefinedBy(ops::kCast)) value = value.node().operand(0);
  return value;
}

// The quantize q for which `steps` is q less its zero point, if it has one scale that is computed.
const Node* DynamicQuantizeOf(Value steps) {
  const Node* centring = steps.DefinedBy(ops::kDequantize);
  const Node* quantize = centring ? centring->operand(0).DefinedBy(ops::kQuantize) : nullptr;
  const bool fits = quantize != nullptr && SplatOf(centring->operand(1)) == 1 &&
                    BeforeCasts(centring->operand(2)) == BeforeCasts(quantize->operand(2)) &&
                    quantize->operand(1).rank() == 0;
  // Any other scale may clip, which the hybrid kernel would not.
  const Node* guard = fits ? quantize->operand(1).DefinedBy(ops::kSelect) : nullptr;
  const Node* ratio = guard ? guard->operand(2).DefinedBy(ops::kDiv) : nullptr;
  const Node* width = ratio ? ratio->operand(0).DefinedBy(ops::kSub) : nullptr;
  const Node* top = width ? width->operand(0).DefinedBy(ops::kMax) : nullptr;
  const Node* peak = top ? top->operand(0).DefinedBy(ops::kReduceMax) : nullptr;
  return peak != nullptr && peak->operand(0) == quantize->operand(0) ? quantize : nullptr;
}

// The kernels take weights around zero. Only the channels that reach beyond i8 are rounded again.
Value Symmetric(Value weights, const Ints& summed_axes) {
  const Node& node = weights.node();
  if (node.operand(0).dtype() == DType::kI8 && SplatOf(node.operand(2)) == 0) return weights;
  const Value levels = SpellOutQuantization(node);
  const Value peaks = Reduce(ops::kReduceMax, Abs(levels), summed_axes, true);
  return FakeQuant(levels, Max(peaks / INT8_MAX, Scalar(levels, 1)), {}, {-INT8_MAX, INT8_MAX});
}

// cast(cast_i32(product(steps(x), w))) * (scale(x) * c) -> product(x, w) * c
Value AsHybridProduct(const Node& mul) {
  const Node* to_float = mul.operand(0).DefinedBy(ops::kCast);
  const Node* to_integer = to_float ? to_float->operand(0).DefinedBy(ops::kCast) : nullptr;
  const Node* scales = mul.operand(1).DefinedBy(ops::kMul);
  if (to_integer == nullptr || scales == nullptr || to_integer->type().dtype != DType::kI32 ||
      mul.type().dtype != DType::kF32) {
    return {};
  }
  List<const Node*> before;
  List<const Node*> after;
  const Node& product = BeforeMoves(to_integer->operand(0), after).node();
  const bool is_conv =
      product.Is(ops::kConv) && Groups(product) == 1 && SplatOf(product.operand(2)) == 0;
  if ((!is_conv && !product.Is(ops::kDotGeneral)) || !IsQuantizedConstant(product.operand(1)) ||
      SplatOf(product.operand(1).node().operand(1)) != 1) {
    return {};
  }
  const Node* quantize = DynamicQuantizeOf(BeforeMoves(product.operand(0), before));
  if (quantize == nullptr || scales->operand(0) != quantize->operand(1)) return {};
  const Value weights = Symmetric(
      product.operand(1), is_conv ? Range(1, product.type().rank()) : product[kRhsContract]);
  if (!IsQuantizedConstant(weights)) return {};
  const Value x = AfterMoves(quantize->operand(0), before);
  return AfterMoves(Rebuild(product, product.operands().With(0, x).With(1, weights)), after) *
         scales->operand(1);
}

}  // namespace

int64_t RecogniseDynamicProducts(Graph& graph) {
  int64_t count = 0;
  for (Graph* each : WithSubgraphs(graph)) {
    for (int64_t id = 0, limit = each->id_limit(); id < limit; ++id) {
      const Node& node = each->node(id);
      if (!node.Is(ops::kMul) || !node.operand(0).DefinedBy(ops::kCast)) continue;
      each->set_origin(node.name());
      const Value hybrid = AsHybridProduct(node);
      if (!hybrid) continue;
      each->ReplaceUses(node.result(), hybrid);
      ++count;
    }
    if (count > 0) each->EraseUnused();
  }
  return count;
}

}  // namespace liteconv
