// Matrix products. Importers build dot_general, which is lowered to the other two.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<Ints> kLhsBatch{"lhs_batch"};
inline constexpr Key<Ints> kRhsBatch{"rhs_batch"};
inline constexpr Key<Ints> kLhsContract{"lhs_contract"};
inline constexpr Key<Ints> kRhsContract{"rhs_contract"};
inline constexpr Key<bool> kAdjointLhs{"adj_x"};
inline constexpr Key<bool> kAdjointRhs{"adj_y"};

namespace ops {
// Axes pair up in the order listed, and batch axes broadcast. The result has the batch axes, then
// the left operand's free axes, then the right one's.
extern const Op kDotGeneral;
// x[..., in] times the transpose of weights[out, in], plus bias[out].
extern const Op kFullyConnected;
// Operands of rank 2 or more, whose leading axes broadcast.
extern const Op kBatchMatMul;
}  // namespace ops

// The roles of one operand's axes.
struct DotAxes {
  Ints batch;
  Ints contract;

  Ints Free(int64_t rank) const;
};

Value DotGeneral(Value lhs, const DotAxes& lhs_axes, Value rhs, const DotAxes& rhs_axes);
// NumPy's matmul.
Value MatMul(Value lhs, Value rhs, bool transpose_lhs = false, bool transpose_rhs = false);
// An absent bias is zero.
Value FullyConnected(Value x, Value weights, Value bias = {});
Value BatchMatMul(Value lhs, Value rhs, bool adjoint_lhs = false, bool adjoint_rhs = false);

}  // namespace liteconv
