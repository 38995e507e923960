// Ops that rearrange, repeat, join and pad.
#include "converter/onnx/op_table.h"
#include "ir/axes.h"
#include "ir/limits.h"
#include "ir/ops/blocks.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::onnx {
namespace {

Value ReshapeCopyingZeros(Operation& op) {
  Dims shape = op.DimsAt(1, "shape");
  if (!op.Flag("allowzero")) {
    for (int64_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 0) shape[axis] = op[0].dim(axis);
    }
  }
  return ReshapeInferring(op[0], shape);
}

Value FlattenToMatrix(Operation& op) {
  const Dims& shape = op[0].shape();
  int64_t axis = op.Int("axis", 1);
  if (axis != shape.size()) axis = NormalizeAxis(axis, shape.size());
  return Reshape(op[0], {Product(shape.Sub(0, axis)), Product(shape.Sub(axis))});
}

Value DropUnitAxes(Operation& op) {
  const Value x = op[0];
  const Ints axes = Sizes(op.DimsOf("axes", 1));
  if (!axes.empty()) return Squeeze(x, axes);
  Require(x.shape().All([](Dim dim) { return dim.is_static() || dim.lowest() > 1; }),
          "without axes, its rank depends on dynamic sizes; fix them with --shape");
  return Reshape(x, x.shape().Filter([](Dim dim) { return dim != 1; }));
}

Value Permute(Operation& op) {
  const Ints axes = Range(op[0].rank());
  return Transpose(op[0], op.IntList("perm", Ints(axes.rbegin(), axes.rend())));
}

Value Expand(Operation& op) {
  return Broadcast(op[0], BroadcastShapes(op[0].shape(), op.DimsAt(1, "shape")));
}

Values SplitAlongAxis(Operation& op) {
  const int64_t axis = op.Axis(op[0].rank(), 0);
  const int64_t count = op.output_count();
  Require(op.Int("num_outputs", count) == count, "num_outputs is not the number of its outputs");
  Dims sizes = op.DimsOf("split", 1);
  if (sizes.empty()) {
    const Dim part = CeilDiv(op[0].dim(axis), count);
    sizes = Dims(count - 1, part) + Dims{op[0].dim(axis) - part * (count - 1)};
  }
  return Split(op[0], axis, sizes);
}

// The position along an axis that each padded position copies.
Value PaddingSources(Graph& graph, std::string_view mode, Dim size, Dim low, Dim high) {
  const auto scalar = [&](Dim dim) { return DimScalar(graph, DType::kI32, dim); };
  const Value position = Iota(graph, DType::kI32, low + size + high) - scalar(low);
  if (mode == "wrap") return FloorMod(position, scalar(size));
  const Value last = scalar(size - 1);
  if (mode == "edge" || size == 1) return Min(Max(position, scalar(0)), last);
  return last - Abs(FloorMod(position, last * 2) - last);
}

Value PadWithCopies(Value x, std::string_view mode, Dims low, Dims high) {
  const auto cropped = [](Dim amount) { return amount.highest() < 0 ? amount : 0; };
  x = Pad(x, low.Map(cropped), high.Map(cropped));
  const auto grown = [&](Dim amount) { return amount - cropped(amount); };
  low = low.Map(grown);
  high = high.Map(grown);
  const auto is_mirror = [&](int64_t axis) {
    const Dim most = Max(low[axis], high[axis]);
    if (most == 0) return true;
    return mode == "edge" ? most == 1 : mode == "reflect" && IsLess(most, x.dim(axis)) != false;
  };
  if (Range(x.rank()).All(is_mirror)) return MirrorPad(x, low, high, mode == "edge");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (low[axis] == 0 && high[axis] == 0) continue;
    x = Gather(x, PaddingSources(x.graph(), mode, x.dim(axis), low[axis], high[axis]), axis);
  }
  return x;
}

Value PadAnyMode(Operation& op) {
  const Value x = op[0];
  const Dims pads = op.DimsOf("pads", 1);
  const Ints axes = op.Optional(3) ? Sizes(op.DimsAt(3, "axes")) : Range(x.rank());
  Require(pads.size() == 2 * axes.size(), "its pads ", pads, " do not fit its axes");
  Dims low(x.rank(), 0);
  Dims high(x.rank(), 0);
  for (int64_t i = 0; i < axes.size(); ++i) {
    low[NormalizeAxis(axes[i], x.rank())] = pads[i];
    high[NormalizeAxis(axes[i], x.rank())] = pads[axes.size() + i];
  }
  const Value fill = op.AttributeOrOperand("value", 2);
  const std::string_view mode = op.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode != "constant") return PadWithCopies(x, mode, low, high);
  return fill ? Pad(x, low, high, Cast(fill, x.dtype())) : Pad(x, low, high);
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
  constexpr std::string_view kKnown = "with sizes that follow from shapes";
  return {
      {"Reshape", ReshapeCopyingZeros, kKnown},
      {"Flatten", FlattenToMatrix},
      {"Squeeze", DropUnitAxes},
      {"Unsqueeze", [](Operation& op) { return Unsqueeze(op[0], Sizes(op.DimsOf("axes", 1))); }},
      {"Transpose", Permute},
      {"Expand", Expand, kKnown},
      {"Tile", [](Operation& op) { return Tile(op[0], op.DimsAt(1, "repeats")); }, kKnown},
      {"Concat", [](Operation& op) { return Concat(op.operands(), op.Int("axis")); }},
      {"Split", SplitAlongAxis, kKnown},
      {"Pad", PadAnyMode, kKnown},
      {"CenterCropPad", CenterCropPad, "fixed sizes"},
      {"DepthToSpace", DepthToSpace},
      {"SpaceToDepth", SpaceToDepth},
  };
}

}  // namespace liteconv::onnx
