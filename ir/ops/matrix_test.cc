#include "ir/ops/matrix.h"

#include "ir/base/list.h"
#include "ir/base/testing.h"

namespace liteconv {
namespace {

template <typename T>
List<T> ProductOfSmallIntegers(int64_t rows, int64_t depth, int64_t columns) {
  const int64_t step = depth + 1;
  List<T> numbers;
  for (int64_t i = 0; i < (rows + columns) * step; ++i) numbers.push_back(i * i % 11 - 5);
  List<T> out(rows * (columns + 2), 7);
  AddProduct({numbers.data(), rows, depth, step},
             {numbers.data() + rows * step, columns, depth, step},
             {out.data(), rows, columns, columns + 2});
  return out;
}

TEST(Matrix, TilesCoverEveryShape) {
  for (const int64_t rows : {1, 2, 5}) {
    for (const int64_t depth : {0, 3, 4, 13}) {
      for (const int64_t columns : {1, 4, 7, 70}) {
        EXPECT_THAT(
            ProductOfSmallIntegers<float>(rows, depth, columns),
            testing::ElementsAreArray(ProductOfSmallIntegers<int64_t>(rows, depth, columns)));
      }
    }
  }
}

TEST(Matrix, EveryElementIsSummedInTheSameOrder) {
  // From left to right, the first 1 would be lost.
  const List<float> row = {1e8, 1, -1e8, 1};
  const List<float> ones(4, 1);
  List<float> out(15, 0);
  AddProduct({row.data(), 3, 4, 0}, {ones.data(), 5, 4, 0}, {out.data(), 3, 5, 5});
  EXPECT_THAT(out, testing::Each(2));
}

}  // namespace
}  // namespace liteconv
