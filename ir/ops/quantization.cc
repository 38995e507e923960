#include "ir/ops/quantization.h"

#include <numeric>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// How many steps of the scale the rounded operand lies from zero, as a float.
Value Steps(const Values& operands, const Attrs& attrs) {
  const Value zero = Cast(operands[2], DType::kF32);
  const auto bound = [&](const Key<int64_t>& key) {
    return static_cast<double>(attrs[key]) - zero;
  };
  // Each follows the order of operations of the framework that rounds that way.
  const Value rounded = attrs[kTiesUp] ? Floor(operands[0] * (1 / operands[1]) + 0.5)
                                       : Round(operands[0] / operands[1]);
  return Min(Max(rounded, bound(kLowestLevel)), bound(kHighestLevel));
}

Value SpellOut(const Op& op, const Values& operands, const Attrs& attrs) {
  if (&op == &ops::kFakeQuant) return Steps(operands, attrs) * operands[1];
  const Value zero = Cast(operands[2], DType::kF32);
  if (&op == &ops::kQuantize) return Cast(Steps(operands, attrs) + zero, attrs[kDType]);
  return (Cast(operands[0], DType::kF32) - zero) * operands[1];
}

void RequireLevels(int64_t lowest, int64_t highest) {
  Require(INT32_MIN <= lowest && lowest <= highest && highest <= UINT32_MAX, "the levels from ",
          lowest, " to ", highest, " are not those of an integer type");
}

// One of the three ops. It is evaluated by spelling it out, so its arithmetic stands in one place.
OpDefinition QuantizationOp(const Op& op, std::string_view name, const List<const AttrKey*>& keys) {
  return {
      .name = name,
      .operands = 3,
      .keys = keys,
      .traits = kElementwise | kPermutable,
      .infer = [&op](const TypeArgs& args) -> List<Type> {
        Require(args[1].dtype == DType::kF32 && args[2].dtype == DType::kI32,
                "the scale is not f32, or the zero point not i32");
        Require(op.keys.empty() || args[0].dtype == DType::kF32, "only f32 can be quantized");
        if (!op.keys.empty()) RequireLevels(args[kLowestLevel], args[kHighestLevel]);
        return {{&op == &ops::kQuantize ? args[kDType] : DType::kF32,
                 BroadcastShapes(args[0].shape, BroadcastShapes(args[1].shape, args[2].shape))}};
      },
      .evaluate = [&op](const TensorArgs& args) -> List<Tensor> {
        Graph scratch("");
        const Values operands =
            args.operands.Map([&](const Tensor& t) { return Constant(scratch, t); });
        return {RequireConstant(SpellOut(op, operands, args.attrs), "result")};
      },
  };
}

Value ZeroPoint(Value zero_point, Graph& graph) {
  return zero_point ? Cast(zero_point, DType::kI32) : Filled(graph, {DType::kI32, {}}, 0);
}

Attrs LevelAttrs(const Levels& levels) {
  return {kLowestLevel(levels.lowest), kHighestLevel(levels.highest), kTiesUp(levels.ties_up)};
}

// The same scales or zero points, with size 1 on every axis along which they do not change.
Value Shrunk(Value parameter) {
  Tensor tensor = parameter.constant()->Compact();
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.sizes()[axis] <= 1) continue;
    const Tensor first =
        tensor.Sliced(Ints(tensor.rank(), 0), tensor.sizes().With(axis, 1), Ints(tensor.rank(), 1));
    if (first.Broadcast(tensor.sizes()).bytes().text() == tensor.bytes().text()) tensor = first;
  }
  return Constant(parameter.graph(), tensor);
}

bool AreConstants(const Values& values) {
  return values.All([](Value value) { return value.constant() != nullptr; });
}

// With an axis of its own for the position in a block.
Tensor ByBlock(const Tensor& spread, int64_t size) {
  const Ints& sizes = spread.sizes();
  return spread.Reshaped(sizes.With(spread.rank() - 1, sizes.back() / size) + Ints{size});
}

}  // namespace

namespace ops {

const Op kQuantize(QuantizationOp(kQuantize, "quantize",
                                  {&kDType, &kLowestLevel, &kHighestLevel, &kTiesUp}));
const Op kFakeQuant(QuantizationOp(kFakeQuant, "fake_quant",
                                   {&kLowestLevel, &kHighestLevel, &kTiesUp}));
const Op kDequantize(QuantizationOp(kDequantize, "dequantize", {}));

}  // namespace ops

Levels LevelsOf(DType dtype) {
  Require(IsInteger(dtype) && ByteWidth(dtype) <= 4, "cannot quantize to ", dtype);
  return {static_cast<int64_t>(Lowest(dtype)), static_cast<int64_t>(Highest(dtype))};
}

Levels LevelsOf(const Node& node) {
  return {node[kLowestLevel], node[kHighestLevel], node[kTiesUp]};
}

Value Quantize(Value x, Value scale, Value zero_point, DType dtype, const Levels& levels) {
  return Build(ops::kQuantize, {x, scale, ZeroPoint(zero_point, x.graph())},
               LevelAttrs(levels).With({kDType(dtype)}));
}

Value Dequantize(Value integers, Value scale, Value zero_point) {
  const Values operands = {integers, scale, ZeroPoint(zero_point, scale.graph())};
  // 32-bit integers are a bias, which becomes plain floats. It is quantized again last, with the
  // scale that follows from those of its layer's input and weights.
  if (integers.dtype() == DType::kI32) return SpellOut(ops::kDequantize, operands, {});
  return Build(ops::kDequantize, operands);
}

Value FakeQuant(Value x, Value scale, Value zero_point, const Levels& levels) {
  return Build(ops::kFakeQuant, {x, scale, ZeroPoint(zero_point, x.graph())}, LevelAttrs(levels));
}

Value SpellOutQuantization(const Node& node) {
  return SpellOut(node.op(), node.operands(), node.attrs());
}

bool IsQuantization(const Node& node) {
  return node.Is(ops::kQuantize) || node.Is(ops::kDequantize) || node.Is(ops::kFakeQuant);
}

bool IsQuantizedConstant(Value value) {
  const Node& node = value.node();
  return node.Is(ops::kDequantize) && AreConstants(node.operands()) &&
         node.operand(0).shape() == node.shape();
}

bool IsWeight(Value value) { return value.constant() != nullptr || IsQuantizedConstant(value); }

Tensor SpreadOverBlocks(const Tensor& parameters, int64_t size) {
  const Ints& sizes = parameters.sizes();
  return parameters.Reshaped(sizes + Ints{1})
      .Broadcast(sizes + Ints{size})
      .Reshaped(sizes.With(sizes.size() - 1, sizes.back() * size));
}

int64_t BlockLength(const Tensor& spread) {
  constexpr int64_t kLongestTried = 1 << 16;
  const int64_t row = spread.sizes().back();
  if (spread.count() == 0 || spread.Compact().sizes().back() == 1) return row;
  for (int64_t size = std::min(row / 2, kLongestTried); size > 1; --size) {
    if (row % size == 0 && ByBlock(spread, size).Compact().sizes().back() == 1) return size;
  }
  // A transpose has spelt the view out.
  const List<float> values = spread.values<float>();
  int64_t length = row;
  for (int64_t i = 1; i < values.size() && length > 1; ++i) {
    if (values[i] != values[i - 1]) length = std::gcd(length, i);
  }
  return length;
}

Tensor BlockParameters(const Tensor& spread, int64_t size) {
  const Tensor blocks = ByBlock(spread, size);
  const int64_t rank = blocks.rank();
  return blocks.Sliced(Ints(rank, 0), blocks.sizes().With(rank - 1, 1), Ints(rank, 1))
      .Reshaped(blocks.sizes().Sub(0, rank - 1));
}

Value FoldQuantizedConstant(const Node& node) {
  if (node.Is(ops::kFakeQuant) && AreConstants(node.operands())) {
    const Levels levels = LevelsOf(node);
    const DType dtype = levels.lowest < 0 ? DType::kI8 : DType::kU8;
    if (levels.lowest < LevelsOf(dtype).lowest || levels.highest > LevelsOf(dtype).highest)
      return {};
    const Values& operands = node.operands();
    return Dequantize(Quantize(operands[0], operands[1], operands[2], dtype, levels), operands[1],
                      operands[2]);
  }
  const bool rearranges =
      node.op().Has(kView) && node.operands().size() == 1 && node.attrs().is_static();
  if (!rearranges || !IsQuantizedConstant(node.operand(0))) return {};
  const Node& whole = node.operand(0).node();
  const auto moved = [&](Value part) { return Rebuild(node, {Broadcast(part, whole.shape())}); };
  return Build(whole.op(), {moved(whole.operand(0)), Shrunk(moved(whole.operand(1))),
                            Shrunk(moved(whole.operand(2)))});
}

}  // namespace liteconv
