#include "converter/xla/ops/grids.h"

#include <algorithm>

#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"

namespace liteconv::xla {
namespace {

template <typename Number>
Value GridParameter(Value x, const Grid& grid, DType dtype, const List<Number>& numbers) {
  if (!grid.axis) return Constant(x.graph(), Tensor::Of(dtype, {}, numbers));
  Require(*grid.axis < x.rank() && x.dim(*grid.axis) == numbers.size(),
          "its scales do not fit the axis that they are for");
  const Value vector = Constant(x.graph(), Tensor::Of(dtype, {numbers.size()}, numbers));
  return AlongAxis(vector, *grid.axis, x.rank());
}

Value ScaleOf(Value x, const Grid& grid) {
  return GridParameter(x, grid, DType::kF32, grid.scales);
}
Value ZeroPointOf(Value x, const Grid& grid) {
  return GridParameter(x, grid, DType::kI32, grid.zero_points);
}

// Whether the result is a sum of 32 bits whose terms are on its grid already. Rounding it would
// change nothing, and keep a product apart from its bias.
bool IsAccumulator(const Operation& op, const Grid& grid) {
  if (grid.storage != DType::kI32) return false;
  List<const Grid*> grids;
  for (int64_t i = 0; i < op.operands().size(); ++i) {
    grids.push_back(op.operand_shape(i).leaves[0].grid.get());
  }
  if (grids.Contains(nullptr)) return false;
  if (op.opcode() == "add" || op.opcode() == "broadcast" || op.opcode() == "reshape") {
    return grids.All([&](const Grid* each) { return each->scales == grid.scales; });
  }
  if (op.opcode() != "dot" && op.opcode() != "convolution") return false;
  constexpr double kRoundingOfScales = 1e-6;
  const List<double>& factors = grids[1]->scales;
  return !grids[0]->axis &&
         std::ranges::equal(grid.scales, factors, [&](double scale, double factor) {
           return scale <= grids[0]->scales[0] * factor * (1 + kRoundingOfScales);
         });
}

}  // namespace

Value ToLevels(Value real, const Grid& grid) {
  return Quantize(real, ScaleOf(real, grid), ZeroPointOf(real, grid), grid.storage,
                  {grid.lowest, grid.highest});
}

Value FromLevels(Value levels, const Grid& grid) {
  return Dequantize(levels, ScaleOf(levels, grid), ZeroPointOf(levels, grid));
}

Value OnGrid(const Operation& op, Value result, const Grid& grid) {
  if (!IsFloat(result.dtype())) return FromLevels(result, grid);
  if (IsAccumulator(op, grid)) return result;
  return FakeQuant(result, ScaleOf(result, grid), ZeroPointOf(result, grid),
                   {grid.lowest, grid.highest});
}

void RefuseQuantized(const Operation& op) {
  Require(op.operand_shape(0).leaves[0].grid == nullptr,
          "sums and products that are quantized after each step are not supported");
}

}  // namespace liteconv::xla
