// Ops that pick elements by position.
#include "converter/tensorflow/op_table.h"
#include "ir/builders/layers.h"
#include "ir/builders/slices.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tensorflow {
namespace {

Value SliceWithMasks(Operation& op) {
  const auto mask = [&](std::string_view name) { return SliceMask{op.Int(name, 0)}; };
  return StridedSlice(op[0], {op.DimsAt(1, "begin"), op.DimsAt(2, "end"), op.IntsAt(3, "strides"),
                              mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"),
                              mask("new_axis_mask"), mask("shrink_axis_mask")});
}

int64_t BatchDims(Operation& op) {
  const int64_t count = op.Int("batch_dims", 0);
  return count < 0 ? count + op[1].rank() : count;
}

Value GatherAlongAxis(Operation& op) {
  return Gather(op[0], op[1], op.IntAt(2, "axis"), BatchDims(op));
}

Value GatherRows(Operation& op) {
  op.Ignore({"validate_indices"});
  const int64_t batch_dims = BatchDims(op);
  return Gather(op[0], op[1], batch_dims, batch_dims);
}

Value GatherByTuples(Operation& op) {
  op.Choice("bad_indices_policy", {"", "DEFAULT", "ERROR"});
  return GatherNd(op[0], op[1]);
}

Value Indicator(Operation& op) {
  return OneHot(op[0], op.DimAt(1, "depth"), op.Int("axis", -1), op[2], op[3]);
}

// A negative count keeps the whole triangle.
Value BandPart(Operation& op) {
  const auto bound = [&](int64_t index, Value diagonal) {
    return IsNegative(op.DimAt(index, "number of diagonals")) ? std::nullopt
                                                              : std::optional(diagonal);
  };
  return KeepDiagonals(op[0], bound(1, -op[1]), bound(2, op[2]));
}

Value DiagonalMatrix(Operation& op) {
  // It only aligns diagonals of different lengths.
  op.Ignore({"align"});
  const Dim size = op[0].dim(-1);
  const auto is_size = [&](int64_t index) {
    return Dims{-1, size}.Contains(op.DimAt(index, "size"));
  };
  Require(op.IntsAt(1, "k").AllAre(0) && is_size(2) && is_size(3),
          "only the main diagonal of a square matrix is supported");
  const auto position = [&](int64_t axis) { return Iota(op.graph(), DType::kI32, size, axis, 2); };
  return Select(Equal(position(0), position(1)), Unsqueeze(op[0], {-1}), op[4]);
}

}  // namespace

List<OpRow> IndexingOps() {
  return {
      {"Slice", [](Operation& op) { return SliceBySize(op[0], op[1], op.DimsAt(2, "size")); },
       "of a size that follows from shapes"},
      {"StridedSlice", SliceWithMasks, "with bounds that follow from shapes"},
      {"Gather", GatherRows},
      {"GatherV2", GatherAlongAxis},
      {"ResourceGather", GatherRows},
      {"GatherNd", GatherByTuples},
      {"OneHot", Indicator},
      {"MatrixBandPart", BandPart},
      {"MatrixDiagV3", DiagonalMatrix, "the main diagonal of a square matrix"},
  };
}

}  // namespace liteconv::tensorflow
