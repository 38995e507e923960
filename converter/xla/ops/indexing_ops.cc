// Slices at positions that are only known at run time. XLA moves each slice until it fits.
#include "converter/xla/ops/op_table.h"
#include "converter/xla/ops/windows.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// Moves `start` so that a slice of this length fits into an axis of `size`. The result is i32.
Value Clamped(Value start, Dim size, Dim slice) {
  return Cast(MovedToFit(start, size, slice), DType::kI32);
}

// The position of a slice of `x`, from one scalar per axis.
Value Position(Value x, const Dims& slice, const Values& starts) {
  Require(starts.size() == x.rank(), "it needs one index per axis");
  return Concat(Range(x.rank()).Map([&](int64_t axis) {
    return Clamped(Reshape(starts[axis], {1}), x.dim(axis), slice[axis]);
  }),
                0);
}

Value SliceFrom(Value x, const Values& starts, const Dims& slice) {
  Require(starts.size() == x.rank(), "it needs one index per axis");
  if (slice == x.shape()) return x;
  // The passes recognise a loop's reading of rows in this form.
  if (slice == x.shape().With(0, 1))
    return Reshape(RowAt(x, Clamped(starts[0], x.dim(0), 1)), slice);
  const Value position = Position(x, slice, starts);
  if (position.DefinedBy(ops::kDims) != nullptr)
    return Slice(x, RequireDims(position, "start"), slice);
  return DynamicSlice(x, position, slice);
}

Value SliceAt(Operation& op) {
  return SliceFrom(op[0], op.leaves().Sub(1), op.DimList("slice_sizes"));
}

// min(max(start, 0), last) -> start
Value WithoutClamp(Value start, const Dims& last) {
  const Node* upper = start.DefinedBy(ops::kMin);
  const Node* lower = upper != nullptr ? upper->operand(0).DefinedBy(ops::kMax) : nullptr;
  const bool is_clamp =
      lower != nullptr && SplatOf(lower->operand(1)) == 0 && KnownDims(upper->operand(1)) == last;
  return is_clamp ? lower->operand(0) : start;
}

// JAX writes a dynamic slice of free sizes as one from a clamped start to that start plus the
// sizes.
Value SliceBetweenOperands(Operation& op) {
  const Ints strides = op.IntList("strides");
  const std::optional<Dims> begin = KnownDims(op[1]);
  const std::optional<Dims> limit = KnownDims(op[2]);
  if (begin && limit) return SliceUpTo(op[0], *begin, *limit, strides);
  const Node* sum = op[2].DefinedBy(ops::kAdd);
  Require(sum != nullptr && sum->operand(0) == op[1] && strides.AllAre(1),
          "a size that depends on values is not supported");
  const Dims slice = RequireDims(sum->operand(1), "size");
  const Dims last =
      Range(slice.size()).Map([&](int64_t axis) { return op[0].shape()[axis] - slice[axis]; });
  return SliceFrom(op[0], Elements(WithoutClamp(op[1], last)), slice);
}

Value UpdateAt(Operation& op) {
  if (op[1].shape() == op[0].shape()) return op[1];
  if (op[1].shape().Contains(0)) return op[0];
  return DynamicUpdateSlice(op[0], op[1], Position(op[0], op[1].shape(), op.leaves().Sub(2)));
}

// Every gather becomes one plain gather: the axes along which slices move are flattened into one,
// and the position of each element in it is computed.
class GatherTranslation {
 public:
  explicit GatherTranslation(Operation& op)
      : slice_(op.DimList("slice_sizes")),
        mapped_(op.IntList("start_index_map")),
        batching_(op.IntListIfAny("operand_batching_dims")),
        collapsed_(op.IntList("collapsed_slice_dims")),
        offset_axes_(op.IntList("offset_dims")),
        x_(op[0]) {
    Require(slice_.size() == x_.rank(), "its slice sizes do not fit its operand");
    ArrangeIndices(op[1], op.Int("index_vector_dim"),
                   op.IntListIfAny("start_indices_batching_dims"));
    const Ints unbatched = OtherAxes(batching_, x_.rank());
    moving_ = unbatched.Filter(
        [&](int64_t axis) { return mapped_.Contains(axis) && slice_[axis] != x_.dim(axis); });
    for (const int64_t axis : unbatched) {
      if (moving_.Contains(axis)) continue;
      x_ = SliceAxis(x_, axis, 0, slice_[axis]);
      (!moving_.empty() && axis < moving_[0] ? before_ : after_).push_back(axis);
    }
  }

  Value Build() const {
    const Dim length = Product(x_.shape().Pick(moving_));
    Require(length.lowest() <= INT32_MAX, "it indexes more elements than 32 bits count");
    const Value flat =
        Reshape(Transpose(x_, batching_ + before_ + moving_ + after_),
                x_.shape().Pick(batching_ + before_) + Dims{length} + x_.shape().Pick(after_));
    return ToResult(Gather(flat, Positions(), batching_.size() + before_.size(), batching_.size()));
  }

 private:
  // Transposes the indices to [the `paired` batch axes..., other batch axes..., index vector].
  void ArrangeIndices(Value indices, int64_t vector_axis, const Ints& paired) {
    if (vector_axis == indices.rank()) indices = Unsqueeze(indices, {vector_axis});
    const Ints order = paired + OtherAxes(paired + Ints{vector_axis}, indices.rank());
    indices_ = Transpose(indices, order + Ints{vector_axis});
    batch_order_ = order.Map([&](int64_t axis) { return axis > vector_axis ? axis - 1 : axis; });
    Require(paired.size() == batching_.size() && indices_.dim(-1) == mapped_.size(),
            "its dimension numbers do not fit its indices");
  }

  Dims Batch() const { return indices_.shape().Sub(0, indices_.rank() - 1); }

  // The position of each gathered element along the flattened axis. Its shape is [batch..., the
  // moving axes on which a slice is longer than 1...].
  Value Positions() const {
    const Ints spans = moving_.Filter([&](int64_t axis) { return slice_[axis] != 1; });
    const Dims shape = Batch() + Dims(spans.size(), 1);
    Graph& graph = x_.graph();
    Value first = Filled(graph, {DType::kI32, shape}, 0);
    Value offsets = Scalar(first, 0);
    for (const int64_t axis : moving_) {
      const Value start = Reshape(SliceAxis(indices_, -1, mapped_.IndexOf(axis), 1), shape);
      const Value size = DimScalar(graph, DType::kI32, x_.dim(axis));
      first = first * size + Clamped(start, x_.dim(axis), slice_[axis]);
      offsets = offsets * size;
      if (!spans.Contains(axis)) continue;
      offsets = offsets + Iota(graph, DType::kI32, slice_[axis], spans.IndexOf(axis), spans.size());
    }
    return first + offsets;
  }

  // Drops the collapsed axes, and puts the others where `offset_dims` wants them.
  Value ToResult(Value gathered) const {
    const Ints kept = OtherAxes(batching_ + collapsed_, slice_.size());
    Require(kept.size() == offset_axes_.size(), "its offset_dims do not fit its operand");
    const Ints batch_axes =
        OtherAxes(offset_axes_, offset_axes_.size() + batch_order_.size()).Pick(batch_order_);
    Ints held;
    Dims shape;
    const auto hold_batch = [&](int64_t begin, int64_t end) {
      held = held + batch_axes.Sub(begin, end);
      shape = shape + Batch().Sub(begin, end);
    };
    const auto hold_slice = [&](const Ints& axes) {
      for (const int64_t axis : axes) {
        if (!kept.Contains(axis)) continue;
        held.push_back(offset_axes_[kept.IndexOf(axis)]);
        shape.push_back(slice_[axis]);
      }
    };
    hold_batch(0, batching_.size());
    hold_slice(before_);
    hold_batch(batching_.size(), batch_axes.size());
    hold_slice(moving_ + after_);
    Require(IsPermutation(held), "its offset_dims are not axes of its result");
    return Transpose(Reshape(gathered, shape), Inverse(held));
  }

  Dims slice_;
  // Axes of the operand: those that an index addresses, and those paired with a batch axis.
  Ints mapped_, batching_;
  // The operand's axes that the result drops, and the result's axes that run along a slice.
  Ints collapsed_, offset_axes_;
  // The unpaired axes: those along which a slice can move, and the others on either side.
  Ints moving_, before_, after_;
  Value x_, indices_;
  // Which of the result's batch axes each leading axis of `indices_` is.
  Ints batch_order_;
};

}  // namespace

List<OpRow> IndexingOps() {
  return {
      {"dynamic-slice", kVariadic, SliceAt},
      OnlyInStableHlo(
          {"real-dynamic-slice", 3, SliceBetweenOperands, "its sizes must not depend on values"}),
      {"dynamic-update-slice", kVariadic, UpdateAt},
      {"gather", 2, [](Operation& op) { return GatherTranslation(op).Build(); }},
  };
}

}  // namespace liteconv::xla
