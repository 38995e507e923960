#include "converter/onnx/ops/heads.h"

#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"

namespace liteconv::onnx {

Value SplitHeads(Value x, int64_t heads) {
  Require(x.rank() == 3 && heads > 0, "it takes rank 4, or rank 3 and a number of heads");
  return ReshapeInferring(x, {x.dim(0), x.dim(1), heads, -1});
}

Value JoinHeads(Value x) {
  return Reshape(Transpose(x, {0, 2, 1, 3}), {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Value GroupedProduct(Value lhs, Value rhs, bool transpose_rhs) {
  const Value rows = ReshapeInferring(lhs, {lhs.dim(0), rhs.dim(1), -1, lhs.dim(3)});
  const Value product = MatMul(rows, rhs, false, transpose_rhs);
  return Reshape(product, lhs.shape().With(3, product.dim(3)));
}

Value Rotated(Value x, Value cos, Value sin, bool is_interleaved) {
  const Dim half = cos.dim(-1);
  const Dim rotated = half * 2;
  const int64_t stride = is_interleaved ? 2 : 1;
  const Value real = SliceAxis(x, 3, 0, half, stride);
  const Value imaginary = SliceAxis(x, 3, is_interleaved ? 1 : half, half, stride);
  const Values parts = {real * cos - imaginary * sin, real * sin + imaginary * cos};
  const Value y =
      is_interleaved ? Reshape(Stack(parts, -1), x.shape().With(3, rotated)) : Concat(parts, 3);
  return rotated == x.dim(3) ? y : Concat({y, SliceAxis(x, 3, rotated, x.dim(3) - rotated)}, 3);
}

}  // namespace liteconv::onnx
