// Ops on sparse tensors, each of which is its indices, its values and its shape.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/slices.h"
#include "ir/builders/sorting.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/ops/segments.h"
#include "ir/ops/sizes.h"

namespace liteconv::tensorflow {
namespace {

Values ColumnsOf(Value indices) {
  Require(indices.rank() == 2, "its indices are no matrix");
  return Unstack(indices, 1, indices.dim(1).size());
}

Values ReshapeSparse(Operation& op) {
  const Values old_sizes = Elements(op[1]);
  const Values columns = ColumnsOf(op[0]);
  Value position = columns[0];
  for (int64_t axis = 1; axis < columns.size(); ++axis) {
    position = position * old_sizes[axis] + columns[axis];
  }
  const Values wanted = Elements(op[2]);
  const Value one = Scalar(position, 1);
  // One size may be -1, for whatever is left.
  const Value rest =
      FloorDiv(Chained(ops::kMul, old_sizes), Max(Abs(Chained(ops::kMul, wanted)), one));
  const Values sizes =
      wanted.Map([&](Value size) { return Select(Less(size, Scalar(size, 0)), rest, size); });
  Values coordinates(sizes.size());
  for (int64_t axis = sizes.size() - 1; axis > 0; --axis) {
    const Value size = Max(sizes[axis], one);
    coordinates[axis] = FloorMod(position, size);
    position = FloorDiv(position, size);
  }
  coordinates[0] = position;
  return {Stack(coordinates, 1), Stack(sizes, 0)};
}

Values FillEmptyRows(Operation& op) {
  const Value rows = Cast(ColumnsOf(op[0])[0], DType::kI32);
  const Value counts = ReduceSegments(ops::kSegmentSum, Filled(op.graph(), rows.type(), 1), rows,
                                      AsSizes(Elements(op[2])[0])[0]);
  const Value is_empty = Equal(counts, Scalar(counts, 0));
  const Value added = Where(is_empty);
  const Value order = SortingOrder({Concat({rows, Cast(Flatten(added), DType::kI32)}, 0)});
  const Value indices = Concat({op[0], Pad(added, {0, 0}, {0, op[0].dim(1) - 1})}, 0);
  const Value values = Concat({op[1], Broadcast(op[3], {added.dim(0)})}, 0);
  return {Gather(indices, order, 0), Gather(values, order, 0), is_empty,
          Cast(SliceAxis(InvertPermutation(order), 0, 0, rows.dim(0)), DType::kI64)};
}

Values ReorderSparse(Operation& op) {
  const Value order = SortingOrder(ColumnsOf(op[0]));
  return {Gather(op[0], order, 0), Gather(op[1], order, 0)};
}

Value SparseTimesDense(Operation& op) {
  const int64_t row = op.Flag("adjoint_a") ? 1 : 0;
  const Value dense = op.Flag("adjoint_b") ? Transpose(op[3], {1, 0}) : op[3];
  const Values columns = ColumnsOf(op[0]);
  return ReduceSegments(ops::kSegmentSum,
                        Gather(dense, columns[1 - row], 0) * Unsqueeze(op[1], {1}), columns[row],
                        AsSizes(Elements(op[2])[row])[0]);
}

}  // namespace

List<OpRow> SparseOps() {
  return {
      {"SparseReshape", {.outputs = {"output_indices", "output_shape"}}, ReshapeSparse},
      {"SparseFillEmptyRows",
       {.outputs = {"output_indices", "output_values", "empty_row_indicator", "reverse_index_map"}},
       FillEmptyRows,
       "of numbers"},
      {"SparseReorder", {.outputs = {"output_indices", "output_values"}}, ReorderSparse},
      {"SparseTensorDenseMatMul", SparseTimesDense},
  };
}

}  // namespace liteconv::tensorflow
