#include "ir/ops/matrix.h"

// Blocking by the processor's cache sizes would make the sums differ between machines.
#define EIGEN_NO_CPUID
#include <Eigen/Core>

namespace liteconv {

void AddProduct(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Step = Eigen::OuterStride<>;
  const Eigen::Map<const Matrix, 0, Step> left(a.data, a.rows, a.columns, Step(a.step));
  const Eigen::Map<const Matrix, 0, Step> right(b.data, b.rows, b.columns, Step(b.step));
  Eigen::Map<Matrix, 0, Step>(out.data, out.rows, out.columns, Step(out.step)).noalias() +=
      left * right.transpose();
}

void AddProduct(MatrixView<const int64_t> a, MatrixView<const int64_t> b, MatrixView<int64_t> out) {
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < b.rows; ++j) {
      int64_t& sum = out.data[i * out.step + j];
      for (int64_t k = 0; k < a.columns; ++k) {
        int64_t product = 0;
        __builtin_mul_overflow(a.data[i * a.step + k], b.data[j * b.step + k], &product);
        __builtin_add_overflow(sum, product, &sum);
      }
    }
  }
}

}  // namespace liteconv
