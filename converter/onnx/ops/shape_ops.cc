// Ops that rearrange, repeat, join and pad.
#include "converter/onnx/ops/op_table.h"
#include "converter/source/import_notes.h"
#include "ir/base/limits.h"
#include "ir/ops/blocks.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"
#include "ir/types/dim_bounds.h"

namespace liteconv::onnx {
namespace {

Value ReshapeCopyingZeros(Operation& op) {
  const Value x = op[0];
  if (op.Flag("allowzero")) return ReshapeTo(x, op[1]);
  Values sizes = Elements(op[1]);
  for (int64_t axis = 0; axis < sizes.size(); ++axis) {
    const std::optional<Dim> known = KnownDim(sizes[axis]);
    const Value size = Cast(sizes[axis], DType::kI64);
    const auto copied = [&] { return DimScalar(op.graph(), DType::kI64, x.dim(axis)); };
    if (known == Dim(0)) {
      sizes[axis] = copied();
    } else {
      sizes[axis] =
          known || axis >= x.rank() ? size : Select(Equal(size, Scalar(size, 0)), copied(), size);
    }
  }
  return sizes.empty() ? Reshape(x, {}) : ReshapeTo(x, Stack(sizes, 0));
}

Value FlattenToMatrix(Operation& op) {
  const Dims& shape = op[0].shape();
  int64_t axis = op.Int("axis", 1);
  if (axis != shape.size()) axis = NormalizeAxis(axis, shape.size());
  return Reshape(op[0], {Product(shape.Sub(0, axis)), Product(shape.Sub(axis))});
}

Value DropUnitAxes(Operation& op) {
  const Ints axes = Sizes(op.DimsOf("axes", 1));
  return axes.empty() ? SqueezeAll(op[0]) : Squeeze(op[0], axes);
}

Value Permute(Operation& op) {
  const Ints axes = Range(op[0].rank());
  return Transpose(op[0], op.IntList("perm", Ints(axes.rbegin(), axes.rend())));
}

Value Expand(Operation& op) {
  return Broadcast(op[0], BroadcastShapes(op[0].shape(), AsSizes(op[1])));
}

// The position along an axis that each padded position copies.
Value PaddingSources(Graph& graph, std::string_view mode, Dim size, Dim low, Dim high) {
  const auto scalar = [&](Dim dim) { return DimScalar(graph, DType::kI32, dim); };
  const Value position = Iota(graph, DType::kI32, low + size + high) - scalar(low);
  if (mode == "wrap") return FloorMod(position, scalar(size));
  const Value last = scalar(size - 1);
  if (mode == "edge" || size == 1) return Min(Max(position, scalar(0)), last);
  return last - Abs(FloorMod(position, scalar(Max(size * 2 - 2, 1))) - last);
}

Value PadWithCopies(Value x, std::string_view mode, const Dims& low, const Dims& high) {
  const auto is_mirror = [&](int64_t axis) {
    const Dim most = Max(low[axis], high[axis]);
    if (most == 0) return true;
    // An amount that depends on values may exceed the size.
    if (most.symbols().Any([](Dim symbol) { return symbol.lowest() == 0; })) return false;
    return mode == "edge" ? most == 1 : mode == "reflect" && IsLess(most, x.dim(axis)) != false;
  };
  if (Range(x.rank()).All(is_mirror)) return MirrorPad(x, low, high, mode == "edge");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (low[axis] == 0 && high[axis] == 0) continue;
    x = Gather(x, PaddingSources(x.graph(), mode, x.dim(axis), low[axis], high[axis]), axis);
  }
  return x;
}

// The amounts that an axis grows and shrinks by, of which one is 0.
struct Margin {
  Dim grown, cropped;
};

Margin AsMargin(Value amount) {
  if (const std::optional<Dim> known = KnownDim(amount)) {
    const Dim grown = Greatest(*known, 0);
    return {grown, grown - *known};
  }
  const Value grown = Max(amount, Scalar(amount, 0));
  return {AsSizes(grown)[0], AsSizes(grown - amount)[0]};
}

Value PadAnyMode(Operation& op) {
  const Value x = op[0];
  const Value given = op.AttributeOrOperand("pads", 1);
  const List<Margin> pads = Elements(given ? given : op[1]).Map(AsMargin);
  const Ints axes = op.Optional(3) ? Sizes(op.DimsAt(3, "axes")) : Range(x.rank());
  Require(pads.size() == 2 * axes.size(), "it has ", pads.size(), " pads for ", axes.size(),
          " axes");
  Dims low(x.rank(), 0);
  Dims high(x.rank(), 0);
  Dims begin(x.rank(), 0);
  Dims cropped(x.rank(), 0);
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], x.rank());
    low[axis] = pads[i].grown;
    high[axis] = pads[axes.size() + i].grown;
    begin[axis] = pads[i].cropped;
    cropped[axis] = pads[i].cropped + pads[axes.size() + i].cropped;
  }
  const auto crop = [&](Value y) {
    return Slice(y, begin,
                 Range(y.rank()).Map([&](int64_t axis) { return y.dim(axis) - cropped[axis]; }));
  };
  const Value fill = op.AttributeOrOperand("value", 2);
  const std::string_view mode = op.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode != "constant") return PadWithCopies(crop(x), mode, low, high);
  return crop(fill ? Pad(x, low, high, Cast(fill, x.dtype())) : Pad(x, low, high));
}

// An odd element is cropped from the end, or added there.
Value CenterCropPad(Operation& op) {
  const Value x = op[0];
  const Ints axes = op.IntList("axes", Range(x.rank()));
  const Ints sizes = Sizes(op.DimsAt(1, "shape"));
  Require(sizes.size() == axes.size(), "its shape ", sizes, " does not fit its axes");
  Dims low(x.rank(), 0);
  Dims high(x.rank(), 0);
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], x.rank());
    const int64_t growth = (sizes[i] - x.dim(axis)).size();
    low[axis] = growth / 2;
    high[axis] = growth - growth / 2;
  }
  return Pad(x, low, high);
}

// Reorders channels [outer, inner] to [inner, outer]. Next to a convolution it folds into weights.
Value SwapChannelFactors(Value x, int64_t outer) {
  const int64_t channels = x.dim(-1).size();
  Require(outer > 0 && channels % outer == 0 && channels <= limits::kFoldedElements,
          "its block size does not fit its channels");
  const Tensor order = Tensor::Of(DType::kI32, {outer, channels / outer}, Range(channels));
  return GatherAt(x, order.Transposed({1, 0}).values<int64_t>(), -1);
}

bool KeepsChannelsTogether(Operation& op) { return op.Choice("mode", {"DCR", "CRD"}) == "CRD"; }

Value DepthToSpace(Operation& op) {
  const int64_t block = op.Int("blocksize");
  Value x = ChannelsLast(op[0]);
  if (KeepsChannelsTogether(op)) {
    x = SwapChannelFactors(x, FloorDiv(x.dim(-1), Dim(block) * block).size());
  }
  return ChannelsFirst(Build(ops::kDepthToSpace, {x}, {kBlock(block)}));
}

Value SpaceToDepth(Operation& op) {
  const int64_t block = op.Int("blocksize");
  const Value y = Build(ops::kSpaceToDepth, {ChannelsLast(op[0])}, {kBlock(block)});
  return ChannelsFirst(KeepsChannelsTogether(op) ? SwapChannelFactors(y, block * block) : y);
}

}  // namespace

List<OpRow> ShapeOps() {
  return {
      {"Reshape", ReshapeCopyingZeros},
      {"Flatten", FlattenToMatrix},
      {"Squeeze", DropUnitAxes, "constant axes"},
      {"Unsqueeze", [](Operation& op) { return Unsqueeze(op[0], Sizes(op.DimsOf("axes", 1))); },
       "constant axes"},
      {"Transpose", Permute},
      {"Expand", Expand},
      {"Tile", [](Operation& op) { return Tile(op[0], AsSizes(op[1])); }},
      {"Concat", [](Operation& op) { return Concat(op.operands(), op.Int("axis")); }},
      {"Pad", PadAnyMode, "constant axes"},
      {"CenterCropPad", CenterCropPad, "fixed sizes"},
      {"DepthToSpace", DepthToSpace},
      {"SpaceToDepth", SpaceToDepth},
  };
}

}  // namespace liteconv::onnx
