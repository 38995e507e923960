// Instructions that rearrange elements in a fixed way.
#include "converter/xla/ops/op_table.h"
#include "converter/xla/ops/windows.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// `dimensions` says where each of the operand's axes goes, in any order.
Value BroadcastInDim(Operation& op) {
  const Ints targets = op.IntList("dimensions");
  const Dims shape = op.result_shape();
  Require(targets.size() == op[0].rank(), "its dimensions do not fit its operand");
  const Ints order = Sorted(targets).Map([&](int64_t axis) { return targets.IndexOf(axis); });
  return Broadcast(Unsqueeze(Transpose(op[0], order), OtherAxes(targets, shape.size())), shape);
}

// The same bytes, under another shape and layout.
Value Bitcast(Operation& op) {
  const Ints order = StorageOrder(op.shape().leaves[0]);
  const Value stored = Transpose(op[0], StorageOrder(op.operand_shape(0).leaves[0]));
  return Transpose(Reshape(stored, op.result_shape().Pick(order)), Inverse(order));
}

Value StridedSlice(Operation& op) {
  return SliceUpTo(op[0], op.DimList("start_indices"), op.DimList("limit_indices"),
                   op.IntList("strides"));
}

Value Padding(Operation& op) {
  const Ints spread = op.DimList("interior_padding").Map([](Dim gap) { return (gap + 1).size(); });
  return SpreadAndPad(op[0], spread, op.DimList("edge_padding_low"),
                      op.DimList("edge_padding_high"), op[1]);
}

}  // namespace

List<OpRow> ShapeOps() {
  return {
      {"broadcast", 1, BroadcastInDim},
      OnlyInStableHlo({"broadcast-leading", 1,
                       [](Operation& op) {
                         return Broadcast(op[0], op.DimList("broadcast_sizes") + op[0].shape());
                       }}),
      {"reshape", 1, [](Operation& op) { return Reshape(op[0], op.result_shape()); }},
      {"bitcast", 1, Bitcast, "not to another element type"},
      {"transpose", 1, [](Operation& op) { return Transpose(op[0], op.IntList("dimensions")); }},
      {"reverse", 1, [](Operation& op) { return Reverse(op[0], op.IntList("dimensions")); }},
      {"slice", 1, StridedSlice},
      {"concatenate", kVariadic,
       [](Operation& op) { return Concat(op.leaves(), op.IntList("dimensions")[0]); }},
      {"pad", 2, Padding},
  };
}

}  // namespace liteconv::xla
