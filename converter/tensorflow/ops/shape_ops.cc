// Ops that read shapes, make tensors of a shape, or rearrange whole tensors.
#include "converter/source/import_notes.h"
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/slices.h"
#include "ir/builders/layers.h"
#include "ir/builders/slices.h"
#include "ir/ops/blocks.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

DType SizeType(Operation& op) { return op.ElementType("out_type", DType::kI32); }

Values Shapes(Operation& op) {
  return op.operands().Map(
      [&](Value x) { return DimsVector(op.graph(), SizeType(op), x.shape()); });
}

Value Size(Operation& op) { return DimScalar(op.graph(), SizeType(op), Product(op[0].shape())); }

Value BroadcastArgs(Operation& op) {
  return DimsVector(op.graph(), op[0].dtype(), BroadcastShapes(AsSizes(op[0]), AsSizes(op[1])));
}

Translation FilledLike(double value) {
  return [=](Operation& op) { return Filled(op.graph(), op[0].type(), value); };
}

Value SqueezeAxes(Operation& op) {
  const Ints axes = op.IntList("squeeze_dims");
  return axes.empty() ? SqueezeAll(op[0]) : Squeeze(op[0], axes);
}

Value Permute(Operation& op) {
  const Ints perm = op.IntsAt(1, "permutation");
  return Transpose(op[0], perm.Map([&](int64_t axis) { return NormalizeAxis(axis, perm.size()); }));
}

Value ConcatV2(Operation& op) {
  const int64_t last = op.operands().size() - 1;
  const int64_t axis = op.IntAt(last, "axis");
  return Concat(op.operands().Sub(0, last), axis);
}

Value ConcatV1(Operation& op) {
  const int64_t axis = op.IntAt(0, "axis");
  return Concat(op.operands().Sub(1), axis);
}

Values SplitBySizes(Operation& op) {
  const Dims sizes = op.DimsAt(1, "sizes");
  Require(op.Int("num_split") == sizes.size(), "num_split does not fit the sizes ", sizes);
  return SplitInferring(op[0], op.IntAt(2, "axis"), sizes);
}

Values Unpack(Operation& op) { return Unstack(op[0], op.Int("axis", 0), op.Int("num")); }

Value SliceWithMasks(Operation& op) { return StridedSlice(op[0], SliceEntriesOf(op)); }

// As in XLA, the start moves so that the slice fits.
Value FittingSlice(Operation& op) {
  const Dims sizes = AsSizes(op[2]);
  Require(sizes.size() == op[0].rank(), "its sizes do not fit its operand");
  const Dims room = Range(sizes.size()).Map([&](int64_t i) { return op[0].dim(i) - sizes[i]; });
  return DynamicSlice(
      op[0], Min(Relu(Cast(op[1], DType::kI32)), DimsVector(op.graph(), DType::kI32, room)), sizes);
}

Value FittingUpdate(Operation& op) {
  return DynamicUpdateSlice(op[0], op[1], Cast(op[2], DType::kI32));
}

Value ReverseSteps(Operation& op) {
  return ReverseSequence(op[0], op[1], op.Int("batch_dim", 0), op.Int("seq_dim"));
}

Value Roll(Operation& op) {
  const Dims shifts = op.DimsAt(1, "shifts");
  const Ints axes = op.IntsAt(2, "axes");
  Require(shifts.size() == axes.size(), "its shifts and axes differ in number");
  Value x = op[0];
  for (int64_t i = 0; i < axes.size(); ++i) {
    const Dim size = x.dim(axes[i]);
    const Dim wrapped = size == 0 ? 0 : FloorMod(shifts[i], size);
    if (wrapped == 0) continue;
    const Values parts = Split(x, axes[i], {size - wrapped, wrapped});
    x = Concat({parts[1], parts[0]}, axes[i]);
  }
  return x;
}

Value PadWithValue(Operation& op) {
  const auto [low, high] = RequireMargins(op[1]);
  return Pad(op[0], low, high, op.operands().size() > 2 ? op[2] : Scalar(op[0], 0));
}

Value PadWithMirror(Operation& op) {
  const auto [low, high] = RequireMargins(op[1]);
  return MirrorPad(op[0], low, high, op.Choice("mode", {"REFLECT", "SYMMETRIC"}) == 1);
}

Translation BatchMove(const Op& target) {
  return [&target](Operation& op) {
    const auto [low, high] = RequireMargins(op[2]);
    return Build(target, {op[0]}, {kBlocks(op.IntsAt(1, "block shape")), kLow(low), kHigh(high)});
  };
}

}  // namespace

List<OpRow> ShapeOps() {
  return {
      {"Shape", Shapes},
      {"ShapeN", Shapes},
      {"Size", Size},
      {"Rank", [](Operation& op) { return DimScalar(op.graph(), DType::kI32, op[0].rank()); }},
      {"BroadcastArgs", BroadcastArgs},

      {"Fill", [](Operation& op) { return Broadcast(Reshape(op[1], {}), AsSizes(op[0])); }},
      {"ZerosLike", FilledLike(0)},
      {"OnesLike", FilledLike(1)},
      {"Range", [](Operation& op) { return Arange(op[0], op[1], op[2]); }},

      {"Reshape", [](Operation& op) { return ReshapeTo(op[0], op[1]); }},
      {"ExpandDims", [](Operation& op) { return Unsqueeze(op[0], {op.IntAt(1, "axis")}); }},
      {"Squeeze", SqueezeAxes},
      {"Transpose", Permute},
      {"BroadcastTo", [](Operation& op) { return Broadcast(op[0], AsSizes(op[1])); }},
      {"Tile", [](Operation& op) { return Tile(op[0], AsSizes(op[1])); }},
      {"ReverseV2", [](Operation& op) { return Reverse(op[0], op.IntsAt(1, "axes")); }},
      {"ReverseSequence", ReverseSteps},
      {"Roll", Roll},

      {"Slice", [](Operation& op) { return SliceBySize(op[0], op[1], op[2]); }},
      {"StridedSlice", SliceWithMasks, "with constant strides"},

      {"TensorStridedSliceUpdate",
       [](Operation& op) { return WithSlice(op[0], SliceEntriesOf(op), op[4]); },
       "with constant strides"},
      {"XlaDynamicSlice", FittingSlice},
      {"XlaDynamicUpdateSlice", FittingUpdate},
      {"Concat", ConcatV1},
      {"ConcatV2", ConcatV2},
      {"Pack", [](Operation& op) { return Stack(op.operands(), op.Int("axis", 0)); }},
      {"Split",
       [](Operation& op) { return SplitEvenly(op[1], op.IntAt(0, "axis"), op.Int("num_split")); }},
      {"SplitV", SplitBySizes},
      {"Unpack", Unpack},

      {"Pad", PadWithValue},
      {"PadV2", PadWithValue},
      {"MirrorPad", PadWithMirror},
      {"SpaceToBatchND", BatchMove(ops::kSpaceToBatch)},
      {"BatchToSpaceND", BatchMove(ops::kBatchToSpace)},
  };
}

}  // namespace liteconv::tensorflow
