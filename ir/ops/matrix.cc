// Folded products reach the file, which has the same bytes on every platform. So the order of each
// sum is spelt out here, where a library would choose it by the processor.
#include "ir/ops/matrix.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace liteconv {
namespace {

// Every processor has vectors of this length.
constexpr int64_t kLanes = 4;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));
using Floats = MatrixView<const float>;

Lanes Load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

// Adds to the elements of `out` from (`top`, `left`) on, whose sums stay in registers meanwhile.
template <int kRows, int kColumns>
void AddTile(Floats a, Floats b, MatrixView<float> out, int64_t top, int64_t left) {
  const float* x = a.data + top * a.step;
  const float* y = b.data + left * b.step;
  const int64_t whole = a.columns / kLanes * kLanes;
  std::array<std::array<Lanes, kColumns>, kRows> sums{};
  for (int64_t k = 0; k < whole; k += kLanes) {
    for (int i = 0; i < kRows; ++i) {
      for (int j = 0; j < kColumns; ++j) {
        sums[i][j] += Load(x + i * a.step + k) * Load(y + j * b.step + k);
      }
    }
  }
  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kColumns; ++j) {
      float sum = (sums[i][j][0] + sums[i][j][2]) + (sums[i][j][1] + sums[i][j][3]);
      for (int64_t k = whole; k < a.columns; ++k) sum += x[i * a.step + k] * y[j * b.step + k];
      out.data[(top + i) * out.step + left + j] += sum;
    }
  }
}

template <int kRows>
void AddRows(Floats a, Floats b, MatrixView<float> out, int64_t top) {
  constexpr int kColumns = 4;
  int64_t left = 0;
  for (; left + kColumns <= b.rows; left += kColumns)
    AddTile<kRows, kColumns>(a, b, out, top, left);
  for (; left < b.rows; ++left) AddTile<kRows, 1>(a, b, out, top, left);
}

}  // namespace

void AddProduct(Floats a, Floats b, MatrixView<float> out) {
  // This many rows of `b` stay in the cache while all of `a` passes.
  constexpr int64_t kBlock = 32;
  for (int64_t first = 0; first < b.rows; first += kBlock) {
    const Floats block{b.data + first * b.step, std::min(kBlock, b.rows - first), b.columns,
                       b.step};
    const MatrixView<float> part{out.data + first, out.rows, block.rows, out.step};
    int64_t top = 0;
    for (; top + 2 <= a.rows; top += 2) AddRows<2>(a, block, part, top);
    if (top < a.rows) AddRows<1>(a, block, part, top);
  }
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
