// Pads, gathers, updates and scatters from the ops that a device has.
#include "ir/ops/indexing.h"

#include "ir/ops/blocks.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/segments.h"
#include "ir/types/axes.h"
#include "passes/bounds.h"
#include "passes/devices/substitutes.h"
#include "passes/legalize/legalize.h"

namespace liteconv {
namespace {

// The batch axes and the gathered one become one axis, which a vector of indices addresses.
Rewrite GatherByVector(const Node& gather) {
  const Value x = gather.operand(0);
  const int64_t axis = gather[kAxis];
  const int64_t batch_dims = gather[kBatchDims];
  if (batch_dims == 0) return Reshape(Gather(x, Flatten(gather.operand(1)), axis), gather.shape());
  const Dim batch = Product(x.shape().Sub(0, batch_dims));
  const Dim between = Product(x.shape().Sub(batch_dims, axis));
  const Dim after = Product(x.shape().Sub(axis + 1));
  const Value indices = ReshapeInferring(Cast(gather.operand(1), DType::kI32), {batch, -1});
  const Value starts =
      Iota(x.graph(), DType::kI32, batch, 0, 2) * DimScalar(x.graph(), DType::kI32, x.dim(axis));
  const Ints swap = between == 1 ? Range(4) : Ints{0, 2, 1, 3};
  const Value rows = Reshape(Transpose(Reshape(x, {batch, between, x.dim(axis), after}), swap),
                             {batch * x.dim(axis), between * after});
  const Value picked = Gather(rows, Flatten(indices + starts), 0);
  return Reshape(Transpose(Reshape(picked, {batch, indices.dim(1), between, after}), swap),
                 gather.shape());
}

// Each position takes the nearest element of the update, or keeps its own if it lies outside.
Rewrite UpdateBySelect(const Node& node) {
  const Value x = node.operand(0);
  Value update = node.operand(1);
  if (!IsStatic(x.shape() + update.shape())) return Decline("a size is dynamic");
  Value inside;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto size = static_cast<double>(x.dim(axis).size());
    const auto length = static_cast<double>(update.dim(axis).size());
    if (length == size) continue;
    const Value begin = Clamp(SliceAxis(node.operand(2), 0, axis, 1), 0, size - length);
    const Value offsets = -begin + Iota(x.graph(), begin.dtype(), x.dim(axis));
    const Value nearest = Clamp(offsets, 0, length - 1);
    if (length > 1) update = Gather(update, nearest, axis);
    const Value here = AlongAxis(Equal(offsets, nearest), axis, x.rank());
    inside = inside ? And(inside, here) : here;
  }
  return inside ? Select(inside, update, x) : update;
}

Rewrite ClampPosition(const Node& update) {
  const Value position = update.operand(2);
  if (BoundsOf(position).low >= 0) return Decline("its position is not negative");
  return Rebuild(update, update.operands().With(2, Max(position, Scalar(position, 0))));
}

// The row of the flattened result that each update of a scatter goes to.
Value RowsAddressed(const Node& scatter, int64_t depth) {
  const Value indices = Cast(scatter.operand(1), DType::kI32);
  const Dims steps =
      Range(depth).Map([&](int64_t axis) { return Product(scatter.shape().Sub(axis + 1, depth)); });
  return Sum(indices * DimsVector(scatter.graph(), DType::kI32, steps), {-1}, false);
}

// Every row is compared with every segment, and then reduced into those that it belongs to.
Rewrite SegmentsByComparing(const Node& node) {
  constexpr double kMostElements = 1 << 22;
  const bool is_scatter = node.Is(ops::kScatterNd);
  const int64_t depth = is_scatter ? node.operand(1).dim(-1).size() : 1;
  const Value segments = is_scatter ? RowsAddressed(node, depth) : node.operand(1);
  const Dim rows = Product(segments.shape());
  if ((rows * Product(node.shape())).highest() > kMostElements) {
    return Decline("comparing every row with every segment would take too much memory");
  }
  const Value x = Reshape(node.operand(0), {rows, 1, Product(node.shape().Sub(depth))});
  Value belongs =
      Equal(Reshape(segments, {rows, 1, 1}),
            Iota(x.graph(), segments.dtype(), Product(node.shape().Sub(0, depth)), 1, 3));
  const bool is_extreme = node.Is(ops::kSegmentMax) || node.Is(ops::kSegmentMin);
  // These two pass over NaN.
  if (is_extreme && IsFloat(x.dtype())) belongs = And(belongs, Equal(x, x));
  const Op& reduction = node.Is(ops::kSegmentMax)    ? ops::kReduceMax
                        : node.Is(ops::kSegmentMin)  ? ops::kReduceMin
                        : node.Is(ops::kSegmentProd) ? ops::kProd
                                                     : ops::kSum;
  const Value neutral = Scalar(x, is_scatter ? 0 : EmptySegment(node.op(), x.dtype()));
  return Reshape(Reduce(reduction, Select(belongs, x, neutral), {0}, false), node.shape());
}

}  // namespace

Value PadAsConcat(const Node& pad) {
  Value x = pad.operand(0);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto margin = [&](Dim width) {
      return width == 0 ? Values() : Values{Broadcast(pad.operand(1), x.shape().With(axis, width))};
    };
    x = Concat(margin(pad[kLow][axis]) + Values{x} + margin(pad[kHigh][axis]), axis);
  }
  return x;
}

DeviceSubstitutes IndexingSubstitutes() {
  return {
      {"blocks-by-transposing",
       [](const Node& node) -> Rewrite {
         return SpellOutBlockMove(node.op(), node.operand(0), node.attrs());
       }},
      {"clamp-position", ClampPosition},
      {"gather-by-vector", GatherByVector},
      {"mirror-by-positions", [](const Node& pad) -> Rewrite { return MirrorByPositions(pad); }},
      {"pad-as-concat", [](const Node& pad) -> Rewrite { return PadAsConcat(pad); }},
      {"segments-by-comparing", SegmentsByComparing},
      {"slice-by-positions", [](const Node& slice) -> Rewrite { return SliceByPositions(slice); }},
      {"update-by-select", UpdateBySelect},
      {"widen-table",
       [](const Node& gather) -> Rewrite {
         return Rebuild(gather,
                        gather.operands().With(0, SpellOutQuantization(gather.operand(0).node())));
       }},
  };
}

}  // namespace liteconv
