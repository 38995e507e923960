// Ops that read shapes, make tensors of a shape, or rearrange whole tensors.
#include "converter/tensorflow/op_table.h"
#include "ir/axes.h"
#include "ir/builders/layers.h"
#include "ir/limits.h"
#include "ir/ops/blocks.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tensorflow {
namespace {

DType SizeType(Operation& op) { return op.ElementType("out_type", DType::kI32); }

Values Shapes(Operation& op) {
  return op.operands().Map(
      [&](Value x) { return DimsVector(op.graph(), SizeType(op), x.shape()); });
}

Value Size(Operation& op) { return DimScalar(op.graph(), SizeType(op), Product(op[0].shape())); }

Value BroadcastArgs(Operation& op) {
  return DimsVector(op.graph(), op[0].dtype(),
                    BroadcastShapes(op.DimsAt(0, "shape"), op.DimsAt(1, "shape")));
}

Translation FilledLike(double value) {
  return [=](Operation& op) { return Filled(op.graph(), op[0].type(), value); };
}

Value SqueezeAxes(Operation& op) {
  const Value x = op[0];
  Ints axes = op.IntList("squeeze_dims");
  // Without axes, the rank depends on every size.
  if (axes.empty())
    axes = Range(x.rank()).Filter([&](int64_t axis) { return x.dim(axis).size() == 1; });
  return Squeeze(x, axes);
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

Values SplitEvenly(Value x, int64_t axis, int64_t count) {
  Require(count > 0 && count <= limits::kUnrolled, "the number of parts, ", count,
          ", is not between 1 and ", limits::kUnrolled);
  return Split(x, axis, Dims(count, FloorDiv(x.dim(axis), count)));
}

Values SplitBySizes(Operation& op) {
  Dims sizes = op.DimsAt(1, "sizes");
  const int64_t axis = op.IntAt(2, "axis");
  Require(op.Int("num_split") == sizes.size(), "num_split does not fit the sizes ", sizes);
  if (const int64_t open = sizes.IndexOf(-1); open >= 0) {
    Dim rest = op[0].dim(axis);
    for (const Dim size : sizes.Removing(open)) rest = rest - size;
    sizes[open] = rest;
  }
  return Split(op[0], axis, sizes);
}

Values Unpack(Operation& op) {
  const int64_t axis = op.Int("axis", 0);
  const int64_t count = op.Int("num");
  const Dims shape = op[0].shape().With(NormalizeAxis(axis, op[0].rank()), count);
  return SplitEvenly(Reshape(op[0], shape), axis, count).Map([&](Value part) {
    return Squeeze(part, {axis});
  });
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

struct Margins {
  Dims low, high;
};

// From a matrix with a row per axis.
Margins MarginsAt(Operation& op, int64_t index) {
  const Dims amounts = op.DimsAt(index, "paddings");
  Require(op[index].rank() == 2 && op[index].dim(1) == 2, "its paddings are not pairs");
  Require(amounts.All([](Dim amount) { return amount.highest() >= 0; }), "its paddings ", amounts,
          " are negative");
  Margins margins;
  for (int64_t i = 0; i < amounts.size(); ++i) {
    (i % 2 == 0 ? margins.low : margins.high).push_back(amounts[i]);
  }
  return margins;
}

Value PadWithValue(Operation& op) {
  const auto [low, high] = MarginsAt(op, 1);
  return Pad(op[0], low, high, op.operands().size() > 2 ? op[2] : Scalar(op[0], 0));
}

Value PadWithMirror(Operation& op) {
  const auto [low, high] = MarginsAt(op, 1);
  return MirrorPad(op[0], low, high, op.Choice("mode", {"REFLECT", "SYMMETRIC"}) == 1);
}

Translation BatchMove(const Op& target) {
  return [&target](Operation& op) {
    const auto [low, high] = MarginsAt(op, 2);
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

      {"Fill", [](Operation& op) { return Broadcast(Reshape(op[1], {}), op.DimsAt(0, "shape")); }},
      {"ZerosLike", FilledLike(0)},
      {"OnesLike", FilledLike(1)},
      {"Range", [](Operation& op) { return Arange(op[0], op[1], op[2]); },
       "of a length that follows from shapes"},

      {"Reshape", [](Operation& op) { return ReshapeInferring(op[0], op.DimsAt(1, "shape")); }},
      {"ExpandDims", [](Operation& op) { return Unsqueeze(op[0], {op.IntAt(1, "axis")}); }},
      {"Squeeze", SqueezeAxes},
      {"Transpose", Permute},
      {"BroadcastTo", [](Operation& op) { return Broadcast(op[0], op.DimsAt(1, "shape")); }},
      {"Tile", [](Operation& op) { return Tile(op[0], op.DimsAt(1, "multiples")); }},
      {"ReverseV2", [](Operation& op) { return Reverse(op[0], op.IntsAt(1, "axes")); }},
      {"Roll", Roll},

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
