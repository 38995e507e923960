// ONNX Runtime's ops on weights that have a scale for each block of a row.
#include <cmath>

#include "converter/onnx/ops/op_table.h"
#include "ir/constants/nibbles.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

int64_t BitsOf(Operation& op) {
  const int64_t bits = op.Int("bits", 4);
  Require(bits == 4 || bits == 8, "it has ", bits, " bits, and not 4 or 8");
  return bits;
}

// A matrix of the unsigned integers in `packed`, of which a byte holds one or two. Each row starts
// at a new byte.
Tensor UnpackedRows(Value packed, int64_t bits, int64_t rows, int64_t columns) {
  const Tensor& bytes = RequireConstant(packed, "quantized operand");
  if (bits == 8) return bytes.Reshaped({rows, columns});
  Require(bytes.dtype() == DType::kU8, "its packed integers are ", bytes.dtype(), ", not u8");
  return UnpackedNibbles(bytes.bytes(), {rows, columns + columns % 2}, NibbleCode::kUnsigned)
      .Sliced({0, 0}, {rows, columns}, {1, 1});
}

// `scales` and `zero_points` have an element for each block of a row of `levels`, or one for all.
Value DequantizedRows(const Tensor& levels, Value scales, const Tensor& zero_points, int64_t size) {
  Graph& graph = scales.graph();
  const Ints blocks = {levels.sizes()[0], CeilDiv(levels.sizes()[1], size).size()};
  const auto spread = [&](const Tensor& each) {
    const Tensor all = SpreadOverBlocks(each.Reshaped(blocks), size);
    return Constant(
        graph, all.sizes() == levels.sizes() ? all : all.Sliced({0, 0}, levels.sizes(), {1, 1}));
  };
  const List<double> zeros = zero_points.values<double>();
  Require(zeros.All([](double zero) { return zero == std::floor(zero); }),
          "its zero points are not whole numbers");
  const Tensor whole = Tensor::Of(DType::kI32, zero_points.sizes(), zeros);
  return Dequantize(Constant(graph, levels),
                    spread(RequireConstant(scales, "scales").ConvertedTo(DType::kF32)),
                    whole.rank() == 0 ? Constant(graph, whole) : spread(whole));
}

Tensor MiddleLevel(int64_t bits) { return Tensor::Filled(DType::kI32, {}, bits == 4 ? 8 : 128); }

Value MatMulNBits(Operation& op) {
  // It only chooses among ONNX Runtime's kernels.
  op.Ignore({"accuracy_level"});
  Require(!op.Optional(4), "its weights are reordered by g_idx");
  const int64_t bits = BitsOf(op);
  const int64_t size = op.Int("block_size");
  const int64_t units = op.Int("N");
  const int64_t depth = op.Int("K");
  Require(size > 0 && units > 0 && depth > 0 && MayEqual(op[0].dim(-1), depth),
          "its sizes do not fit its input");
  const int64_t blocks = CeilDiv(depth, size).size();
  const int64_t padded = ElementCount({blocks, size});
  const Value given = op.Optional(3);
  const Tensor zero_points = !given                   ? MiddleLevel(bits)
                             : IsFloat(given.dtype()) ? RequireConstant(given, "zero points")
                                                      : UnpackedRows(given, bits, units, blocks);
  const Value weights =
      DequantizedRows(UnpackedRows(op[1], bits, units, padded), op[2], zero_points, size);
  const Value x = Cast(op[0], DType::kF32);
  const Dims none(x.rank(), 0);
  const Value bias = op.Optional(5) ? Cast(op[5], DType::kF32) : Value();
  return Cast(FullyConnected(Pad(x, none, none.With(x.rank() - 1, padded - depth)), weights, bias),
              op[0].dtype());
}

Value GatherBlockQuantized(Operation& op) {
  const Tensor& data = RequireConstant(op[0], "table");
  Require(data.rank() == 2 && NormalizeAxis(op.Int("gather_axis", 0), 2) == 0 &&
              NormalizeAxis(op.Int("quantize_axis", 1), 2) == 1,
          "it does not pick rows of a matrix that has its blocks along them");
  const int64_t bits = BitsOf(op);
  const int64_t size = op.Int("block_size", 128);
  Require(size > 0, "its block_size is ", size);
  const int64_t rows = data.sizes()[0];
  const bool is_packed = !HoldsNibbles(op[0]);
  const Tensor levels =
      is_packed ? UnpackedRows(op[0], bits, rows, data.sizes()[1] * 8 / bits) : data;
  Tensor zero_points = is_packed ? MiddleLevel(bits) : Tensor::Filled(DType::kI32, {}, 0);
  if (op.Optional(3)) {
    zero_points = is_packed ? UnpackedRows(op[3], bits, rows, op[2].dim(1).size())
                            : RequireConstant(op[3], "zero points");
  }
  const Value indices = WrapNegative(op[1], Scalar(op[1], static_cast<double>(rows)));
  return Cast(Gather(DequantizedRows(levels, op[2], zero_points, size), indices, 0), op[2].dtype());
}

}  // namespace

List<OpRow> BlockOps() {
  return {
      {"com.microsoft.GatherBlockQuantized", GatherBlockQuantized, "rows of a matrix; 4 or 8 bits"},
      {"com.microsoft.MatMulNBits", MatMulNBits, "4 or 8 bits; whole zero points; no g_idx"},
  };
}

}  // namespace liteconv::onnx
