// Folds constants and padding into the layers beside them. A layer is a convolution or a dense
// layer: its weights have the output channels first and the input channels last.
#include <algorithm>
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"
#include "passes/kernels/padding.h"
#include "passes/match.h"
#include "passes/rules/rounding.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

List<const Op*> Layers() { return {&ops::kConv, &ops::kConvTranspose, &ops::kFullyConnected}; }

bool HasConstantBias(const Node& node) {
  return Layers().Contains(&node.op()) && node.operand(2).constant() != nullptr;
}

// Weights that are also an embedding table, or serve very many layers, stay as they are, so that
// the file holds them once.
bool IsTied(Value weights) {
  constexpr int64_t kMostUses = 64;
  return weights.uses().size() > kMostUses ||
         weights.uses().Any([](Use use) { return use.user->Is(ops::kGather); });
}

bool IsConstantLayer(const Node& node) {
  return HasConstantBias(node) && IsWeight(node.operand(1)) && !IsTied(node.operand(1));
}

// Quantized weights keep their integers, and take the factor into their scales.
Value Scaled(Value weights, Value factor) {
  if (!IsQuantizedConstant(weights)) return weights * factor;
  const Node& quantized = weights.node();
  const std::optional<double> uniform = SplatOf(factor);
  const Value scale = quantized.operand(1) * (uniform ? Scalar(factor, *uniform) : factor);
  return Rebuild(quantized, quantized.operands().With(1, scale));
}

Value Plain(Value weights) {
  return IsQuantizedConstant(weights) ? SpellOutQuantization(weights.node()) : weights;
}

// layer(x, w, b) + c -> layer(x, w, b + c)
Rewrite FuseBias(const Node& add) {
  const std::optional<Shift> shift = AsShift(add);
  if (!shift || !shift->x.HasOneUse() || !HasConstantBias(shift->x.node())) {
    return Decline("not a constant added to a layer that nothing else uses");
  }
  const Value bias = AsChannelVector(shift->addend, add.shape());
  if (!bias) return Decline("the constant varies along other axes than the channels");
  const Node& layer = shift->x.node();
  if (!SumKeeps(layer.operand(2), bias)) return Decline("the constant would be lost in the bias");
  return Rebuild(layer, layer.operands().With(2, layer.operand(2) + bias));
}

// layer(x, w, b) * c -> layer(x, w * c, b * c)
Rewrite FuseOutputScale(const Node& node) {
  const Node& layer = node.operand(0).node();
  if (!IsConstantLayer(layer) || !layer.result().HasOneUse()) {
    return Decline("the operand is not a constant layer that nothing else uses");
  }
  const std::optional<Scaling> scaling = AsScaling(node);
  const Value scale = scaling ? AsChannelVector(scaling->factor, node.shape()) : Value();
  if (!scale) return Decline("the factor is not one finite constant per channel");
  const Value weights = layer.operand(1);
  return Rebuild(layer, {layer.operand(0), Scaled(weights, AlongAxis(scale, 0, weights.rank())),
                         layer.operand(2) * scale});
}

// `value` times `factor`, if the factor can go into a layer that only reshapes, transposes and
// products stand between.
Value ScaledAtLayer(Value value, double factor, int reach) {
  const Node& node = value.node();
  if (!value.HasOneUse() || reach == 0) return {};
  if (IsConstantLayer(node)) return value * factor;
  if (!node.Is(ops::kReshape) && !node.Is(ops::kTranspose) && !node.Is(ops::kBatchMatMul))
    return {};
  for (int64_t i = 0; i < node.operands().size(); ++i) {
    const Value scaled = ScaledAtLayer(node.operand(i), factor, reach - 1);
    if (scaled) return Rebuild(node, node.operands().With(i, scaled));
  }
  return {};
}

// batch_matmul(move(layer(x)), y) * c -> batch_matmul(move(layer(x) * c), y): attention's scale
Rewrite FuseDistantScale(const Node& node) {
  constexpr int kReach = 6;
  const Affine scaled = AsScaled(node.result());
  if (scaled.base != node.operand(0) || IsConstantLayer(scaled.base.node()) ||
      !IsModerateFactor(scaled.scale)) {
    return Decline("it is not one factor, at a distance from a layer");
  }
  const Value result = ScaledAtLayer(scaled.base, scaled.scale, kReach);
  if (!result) return Decline("no layer leads to it alone");
  return result;
}

// c - layer(x) -> -layer(x) + c, both of which fuse
Rewrite FuseSubtraction(const Node& sub) {
  const Value layer = sub.operand(1);
  if (!IsConstantLayer(layer.node()) || !layer.HasOneUse() ||
      !AsChannelVector(sub.operand(0), layer.shape())) {
    return Decline("not a layer subtracted from one constant per channel");
  }
  const Values& operands = layer.node().operands();
  return Rebuild(layer.node(),
                 {operands[0], Scaled(operands[1], Scalar(operands[1], -1)), -operands[2]}) +
         sub.operand(0);
}

// gather(layer(x, w, b)) -> layer(x, gather(w), gather(b)), along the channels
Rewrite FuseChannelOrder(const Node& gather) {
  const Node& layer = gather.operand(0).node();
  const Value indices = gather.operand(1);
  if (!IsConstantLayer(layer) || !layer.result().HasOneUse() || indices.constant() == nullptr ||
      IsQuantizedConstant(layer.operand(1)) || gather.type() != layer.type() ||
      indices.rank() != 1 || gather[kAxis] != layer.type().rank() - 1 ||
      layer.operand(0).dim(-1) != layer.operand(1).dim(-1)) {
    return Decline("it does not reorder the channels of an ungrouped constant layer");
  }
  return Rebuild(layer, {layer.operand(0), Gather(layer.operand(1), indices, 0),
                         Gather(layer.operand(2), indices, 0)});
}

// Spreads one number per input channel over the weights that read that channel.
Value PerWeight(Value channels, Value weights) {
  const Dim groups = FloorDiv(channels.dim(0), weights.dim(-1));
  if (groups == 1) return channels;
  const Value grouped = Broadcast(Reshape(channels, {groups, 1, weights.dim(-1)}),
                                  {groups, FloorDiv(weights.dim(0), groups), weights.dim(-1)});
  return Reshape(grouped,
                 Dims{weights.dim(0)} + Dims(weights.rank() - 2, 1) + Dims{weights.dim(-1)});
}

bool SeesOnlyItsInput(const Node& layer) {
  return layer.Is(ops::kFullyConnected) ||
         (layer.Is(ops::kConv) && (layer[kLow] + layer[kHigh]).AllAre(0));
}

// An op before a layer only goes away if all its users take it in.
bool OnlyFeeds(Value x, bool (*takes_it)(const Node&), const Node* besides = nullptr) {
  constexpr int64_t kMostLayers = 8;
  return x.uses().size() <= kMostLayers && x.uses().All([&](Use use) {
    return use.user == besides ||
           (use.operand == 0 && IsConstantLayer(*use.user) && takes_it(*use.user));
  });
}

bool AnyLayer(const Node& /*layer*/) { return true; }

// Whether (x + addend) * factor may be taken apart. The factor tells how little x may vary.
bool MayPartShiftFromScale(const Scaling& scaling) {
  const std::optional<Shift> shift = AsShift(scaling.x.node());
  return !shift || MayCancelLate(LargestMagnitude(shift->addend * scaling.factor), shift->x);
}

// Whether factors differ so much that rounding would lose the weights that take in the small ones,
// and the inputs that the large ones are for.
bool AreUneven(Value factors) {
  constexpr double kWidestRatio = 4;
  const List<double> sizes =
      factors.constant()->values<double>().Map([](double factor) { return std::abs(factor); });
  return !sizes.empty() && std::ranges::max(sizes) > kWidestRatio * std::ranges::min(sizes);
}

// The weights that take in the scaling of their layer's input. No value if they cannot.
Value WithInputScale(Value weights, const Scaling& scaling, bool will_quantize) {
  const Value scale = AsChannelVector(scaling.factor, scaling.x.shape());
  if (!scale || (IsQuantizedConstant(weights) && !SplatOf(scale))) return {};
  if (will_quantize && AreUneven(scale)) return {};
  return Scaled(weights, PerWeight(scale, weights));
}

// layer(x * c, w) -> layer(x, w * c)
Rewrite FuseInputScale(const Node& layer, bool will_quantize) {
  const Value input = layer.operand(0);
  if (!OnlyFeeds(input, AnyLayer)) return Decline("its input has other users");
  const std::optional<Scaling> scaling = AsScaling(input.node());
  const Value weights =
      scaling ? WithInputScale(layer.operand(1), *scaling, will_quantize) : Value();
  if (!scaling || !weights)
    return Decline("its input is not scaled in a way that its weights can be");
  if (!MayPartShiftFromScale(*scaling)) return Decline("the factor magnifies a small difference");
  return Rebuild(layer, {scaling->x, weights, layer.operand(2)});
}

// layer(x + c, w, b) -> layer(x, w, b + w . c), and likewise where x + c is scaled
Rewrite FuseInputShift(const Node& layer, bool will_quantize) {
  const Value input = layer.operand(0);
  if (!OnlyFeeds(input, SeesOnlyItsInput))
    return Decline("not only unpadded layers read its input");
  const std::optional<Scaling> scaling = AsScaling(input.node());
  const std::optional<Shift> shift = AsShift((scaling ? scaling->x : input).node());
  if (!shift || (scaling && !scaling->x.HasOneUse())) return Decline("its input is not shifted");
  const Value addend = AsChannelVector(shift->addend, input.shape());
  const Value weights =
      scaling ? WithInputScale(layer.operand(1), *scaling, will_quantize) : layer.operand(1);
  const Value plain = addend && weights ? Plain(weights) : Value();
  if (!plain || plain.constant() == nullptr) {
    return Decline("the addend and the factor are not one constant per channel");
  }
  const AddendTerms terms = TermsOf(*plain.constant(), *addend.constant());
  if (!MayCancelLate(LargestMagnitude(scaling ? addend * scaling->factor : addend), shift->x) ||
      !MayCancelLate(terms.largest * GainAfter(layer.result()), shift->x)) {
    return Decline("two large terms would cancel");
  }
  const Tensor sums = Tensor::Of(plain.dtype(), {terms.sums.size()}, terms.sums);
  const Value bias = layer.operand(2) + Constant(layer.graph(), sums);
  if (bias.constant() == nullptr) return Decline("the new bias does not fold");
  return Rebuild(layer, {shift->x, weights, bias});
}

// (x + c) + layer(h, w, b) -> x + layer(h, w, b + c), where only layers read x + c besides: the
// offset of a normalization, which a residual connection passes on
Rewrite FuseResidualShift(const Node& add) {
  for (const int64_t i : {0, 1}) {
    const std::optional<Shift> shift = AsShift(add.operand(i).node());
    const Node& layer = add.operand(1 - i).node();
    if (!shift || !layer.result().HasOneUse() || !HasConstantBias(layer) ||
        !OnlyFeeds(add.operand(i), SeesOnlyItsInput, &add)) {
      continue;
    }
    const Value addend = AsChannelVector(shift->addend, layer.shape());
    if (addend && MayCancelLate(LargestMagnitude(addend) * GainAfter(add.result()), shift->x) &&
        SumKeeps(layer.operand(2), addend)) {
      return shift->x + Rebuild(layer, layer.operands().With(2, layer.operand(2) + addend));
    }
  }
  return Decline("it does not add a layer to a shifted value that only layers read");
}

// conv(x * a + b) -> conv((x + b / a) * a): padding keeps the shift out, but the scale can go in
Rewrite ScaleAfterShift(const Node& layer, bool will_quantize) {
  const Value input = layer.operand(0);
  const std::optional<Shift> shift = AsShift(input.node());
  if (!shift || !input.HasOneUse() || !shift->x.HasOneUse() || !HasConstantBias(layer) ||
      layer.operand(1).constant() == nullptr || IsTied(layer.operand(1))) {
    return Decline("its input is not shifted for it alone");
  }
  const std::optional<Scaling> scaling = AsScaling(shift->x.node());
  const Value scale = scaling ? AsChannelVector(scaling->factor, input.shape()) : Value();
  if (!scaling || !scale || !AsChannelVector(shift->addend, input.shape()) ||
      !AllElements(shift->addend / scale, IsModerateAddend)) {
    return Decline("the shift does not follow a scale that it can be divided by");
  }
  if (!MayCancelLate(LargestMagnitude(shift->addend) * GainAfter(layer.result()), shift->x)) {
    return Decline("two large terms would cancel");
  }
  if (will_quantize && AreUneven(scale)) return Decline("the scale would spoil rounded weights");
  const Value weights = layer.operand(1);
  return Rebuild(layer, {scaling->x + shift->addend / scale, weights * PerWeight(scale, weights),
                         layer.operand(2)});
}

// conv(transpose(x * c)) -> conv(transpose(x) * c), so that the constant can fuse
Rewrite BringConstantToLayer(const Node& transpose) {
  const Node& op = transpose.operand(0).node();
  const bool is_affine = (op.Is(ops::kMul) || op.Is(ops::kDiv) || op.Is(ops::kAdd)) &&
                         op.operand(1).constant() != nullptr && op.operand(0).shape() == op.shape();
  const auto leads_to_layer = [](Value value) {
    const Node* user = OnlyUser(value);
    if (user != nullptr && user->Is(ops::kAdd) && AsShift(*user)) value = user->result();
    return OnlyFeeds(value, AnyLayer);
  };
  if (!is_affine || !op.result().HasOneUse() || !leads_to_layer(transpose.result())) {
    return Decline("it does not stand between a constant and a layer");
  }
  return Rebuild(op, op.operands().Map([&](Value operand) {
    return Transpose(ExtendToRank(operand, op.type().rank()), transpose[kPerm]);
  }));
}

// Adds the pad's amounts on `axes` to `window`, if it pads no other axis.
bool TakePadding(const Node& pad, const Ints& axes, Window& window) {
  const Ints others = OtherAxes(axes, pad.type().rank());
  for (int64_t i = 0; i < axes.size(); ++i) {
    window[i].low = window[i].low + pad[kLow][axes[i]];
    window[i].high = window[i].high + pad[kHigh][axes[i]];
  }
  return (pad[kLow].Pick(others) + pad[kHigh].Pick(others)).AllAre(0);
}

// conv(pad(x)) -> conv(x), padded. Legalizing takes out again what is not SAME.
Rewrite FusePadIntoConv(const Node& conv) {
  const Node* pad = conv.operand(0).DefinedBy(ops::kPad);
  Window window = ConvWindow(conv);
  if (pad == nullptr || SplatOf(pad->operand(1)) != 0 ||
      !TakePadding(*pad, Range(1, window.size() + 1), window)) {
    return Decline("its input is not padded with zeros in space alone");
  }
  return Rebuild(conv, conv.operands().With(0, pad->operand(0)), ConvAttrs(window));
}

Rewrite FusePadIntoMaxPool(const Node& pool) {
  const Node* pad = pool.operand(0).DefinedBy(ops::kPad);
  if (pad == nullptr) return Decline("its input is not padded");
  const Value x = pad->operand(0);
  if (x.shape().Any(std::mem_fn(&Dim::depends_on_possibly_zero_input))) {
    return Decline("the padding may be all that a window meets");
  }
  const std::optional<double> fill = SplatOf(pad->operand(1));
  if (!fill || !(*fill <= Lowest(x.dtype()) || (*fill <= 0 && IsKnownNonNegative(x)))) {
    return Decline("the padding may win a maximum");
  }
  Window window = PoolWindow(pool);
  TakePadding(*pad, Range(x.rank()), window);
  if (ClassifyPadding(window, x.shape()) == KernelPadding::kNeither) {
    return Decline("the kernel cannot pad like that");
  }
  return Rebuild(pool, {x}, PoolAttrs(window));
}

}  // namespace

Rules FusionRules(bool will_quantize) {
  const auto bound = [=](Rewrite (*rule)(const Node&, bool)) {
    return [=](const Node& layer) { return rule(layer, will_quantize); };
  };
  return {
      {"fuse-bias", {&ops::kAdd}, FuseBias},
      {"fuse-output-scale", {&ops::kMul, &ops::kDiv, &ops::kNeg}, FuseOutputScale},
      {"fuse-distant-scale", {&ops::kMul, &ops::kDiv}, FuseDistantScale},
      {"fuse-subtraction", {&ops::kSub}, FuseSubtraction},
      {"fuse-channel-order", {&ops::kGather}, FuseChannelOrder},
      {"fuse-pad-into-conv", {&ops::kConv}, FusePadIntoConv},
      {"fuse-pad-into-max-pool", {&ops::kMaxPool}, FusePadIntoMaxPool},
      {"fuse-input-shift", Layers(), bound(FuseInputShift)},
      {"fuse-input-scale", Layers(), bound(FuseInputScale)},
      {"fuse-residual-shift", {&ops::kAdd}, FuseResidualShift},
      {"scale-after-shift", Layers(), bound(ScaleAfterShift)},
      {"bring-constant-to-layer", {&ops::kTranspose}, BringConstantToLayer},
  };
}

}  // namespace liteconv
