// Ops that pick elements by position.
#include <bit>

#include "converter/tensorflow/op_table.h"
#include "ir/axes.h"
#include "ir/builders/layers.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tensorflow {
namespace {

// A size of -1 reaches to the end.
Value SliceBySize(Operation& op) {
  Dims sizes = op.DimsAt(2, "size");
  Require(sizes.size() == op[0].rank(), "its size ", sizes, " does not fit the rank");
  for (int64_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == -1) sizes[axis] = op[0].dim(axis) - op.DimsAt(1, "begin")[axis];
  }
  return DynamicSlice(op[0], op[1], sizes);
}

// One bit per entry of a strided slice.
struct Mask {
  uint32_t bits;

  bool operator[](int64_t entry) const { return entry < 32 && ((bits >> entry) & 1U) != 0; }
};

// Python's x[...], with one entry per index expression.
Value StridedSlice(Operation& op) {
  const auto mask = [&](std::string_view name) {
    return Mask{static_cast<uint32_t>(op.Int(name, 0))};
  };
  const Mask open_begin = mask("begin_mask");
  const Mask open_end = mask("end_mask");
  const Mask ellipsis = mask("ellipsis_mask");
  const Mask new_axis = mask("new_axis_mask");
  const Mask shrink = mask("shrink_axis_mask");
  const Dims begin = op.DimsAt(1, "begin");
  const Dims end = op.DimsAt(2, "end");
  const Ints strides = op.IntsAt(3, "strides");
  Require(begin.size() == strides.size() && end.size() == strides.size(),
          "its begin, end and strides differ in length");
  Require(std::popcount(ellipsis.bits) <= 1, "it has more than one ellipsis");

  Value x = op[0];
  const int64_t indexed =
      Range(begin.size()).Filter([&](int64_t i) { return !ellipsis[i] && !new_axis[i]; }).size();
  Require(indexed <= x.rank(), "it has more indices than its operand has axes");
  Dims shape;
  int64_t axis = 0;
  for (int64_t i = 0; i < begin.size(); ++i) {
    if (ellipsis[i]) {
      for (int64_t left = x.rank() - indexed; left > 0; --left) shape.push_back(x.dim(axis++));
    } else if (new_axis[i]) {
      shape.push_back(1);
    } else if (shrink[i]) {
      x = SliceAxis(x, axis, IsNegative(begin[i]) ? begin[i] + x.dim(axis) : begin[i], 1);
      ++axis;
    } else {
      x = SliceAsPython(x, axis, open_begin[i] ? std::nullopt : std::optional(begin[i]),
                        open_end[i] ? std::nullopt : std::optional(end[i]), strides[i]);
      shape.push_back(x.dim(axis++));
    }
  }
  return Reshape(x, shape + x.shape().Sub(axis));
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
      {"Slice", SliceBySize, "of a size that follows from shapes"},
      {"StridedSlice", StridedSlice, "with bounds that follow from shapes"},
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
