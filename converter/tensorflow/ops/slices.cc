#include "converter/tensorflow/ops/slices.h"

#include "ir/builders/scatter.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"

namespace liteconv::tensorflow {
namespace {

// For entries that are one for each leading axis, with steps of 1.
Value WithBlock(Value x, const SliceEntries& entries, Value values) {
  Values starts(x.rank(), DimScalar(x.graph(), DType::kI32, 0));
  Ints shrunk;
  for (int64_t axis = 0; axis < entries.begin.size(); ++axis) {
    if (entries.shrink[axis]) shrunk.push_back(axis);
    if (entries.open_begin[axis] && !entries.shrink[axis]) continue;
    starts[axis] = WrapNegative(Cast(entries.begin[axis], DType::kI32),
                                DimScalar(x.graph(), DType::kI32, x.dim(axis)));
  }
  return DynamicUpdateSlice(x, Unsqueeze(values, shrunk), Stack(starts, 0));
}

}  // namespace

SliceEntries SliceEntriesOf(Operation& op) {
  const auto mask = [&](std::string_view name) { return SliceMask{op.Int(name, 0)}; };
  return {Elements(op[1]),       Elements(op[2]),         op.IntsAt(3, "strides"),
          mask("begin_mask"),    mask("end_mask"),        mask("ellipsis_mask"),
          mask("new_axis_mask"), mask("shrink_axis_mask")};
}

Value WithSlice(Value x, const SliceEntries& entries, Value values) {
  Dims shape = StridedSlice(x, entries).shape();
  // A length that follows from computed ends is the update's, unless that is broadcast.
  const Dims given = ExtendToRank(values.shape(), shape.size());
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    if (given[axis] != 1) shape[axis] = Unify(shape[axis], given[axis]);
  }
  values = Broadcast(values, shape);
  if (entries.strides.AllAre(1) && entries.ellipsis.bits == 0 && entries.new_axis.bits == 0 &&
      x.rank() > 0) {
    return WithBlock(x, entries, values);
  }
  const Value positions = Reshape(Iota(x.graph(), DType::kI32, Product(x.shape())), x.shape());
  return Reshape(Scatter(Flatten(x), {Flatten(StridedSlice(positions, entries))}, Flatten(values),
                         Combiner::kReplace),
                 x.shape());
}

}  // namespace liteconv::tensorflow
