// The evaluator's matrix product.
#pragma once

#include <cstdint>

namespace liteconv {

// A row-major matrix whose rows start `step` elements apart.
template <typename T>
struct MatrixView {
  T* data;
  int64_t rows, columns, step;
};

// out += a * transpose(b)
void AddProduct(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out);
void AddProduct(MatrixView<const int64_t> a, MatrixView<const int64_t> b, MatrixView<int64_t> out);

}  // namespace liteconv
