// Instructions on the bits of their operands.
#include "converter/xla/ops/grids.h"
#include "converter/xla/ops/op_table.h"
#include "ir/builders/bitwise.h"
#include "ir/ops/bits.h"

namespace liteconv::xla {
namespace {

// The bits of a quantized array are those of its levels.
Value Reinterpret(Operation& op) {
  const ArrayType& from = op.operand_shape(0).leaves[0];
  const ArrayType& to = op.shape().leaves[0];
  Require(!from.is_complex && !to.is_complex, "complex numbers are not supported here");
  return Bitcast(from.grid ? ToLevels(op[0], *from.grid) : op[0],
                 to.grid ? to.grid->storage : op.dtype());
}

}  // namespace

List<OpRow> BitOps() {
  return {
      {"and", 2, Binary(BitwiseAnd)},
      {"or", 2, Binary(BitwiseOr)},
      {"xor", 2, Binary(BitwiseXor)},
      {"not", 1, Unary(BitwiseNot)},
      {"shift-left", 2, Binary(ShiftLeft)},
      {"shift-right-arithmetic", 2, Binary(ShiftRightArithmetic)},
      {"shift-right-logical", 2, Binary(ShiftRightLogical)},
      {"popcnt", 1, Unary(PopulationCount)},
      {"count-leading-zeros", 1, Unary(CountLeadingZeros)},
      {"bitcast-convert", 1, Reinterpret, "not of a complex number or a computed f64"},
  };
}

}  // namespace liteconv::xla
