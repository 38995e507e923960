#include "ir/builders/linear_systems.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"

namespace liteconv {
namespace {

int64_t RowsOfSystem(Value matrices) {
  constexpr int64_t kMostRows = 64;
  const int64_t size = Unify(matrices.dim(-1), matrices.dim(-2)).size();
  Require(IsFloat(matrices.dtype()) && size > 0 && size <= kMostRows,
          "only matrices of floats with 1 to ", kMostRows, " rows are supported");
  return size;
}

Dims BatchOfSystems(Value matrices) { return matrices.shape().Sub(0, matrices.rank() - 2); }

Value FirstAlong(Value x, int64_t axis) { return SliceAxis(x, x.rank() + axis, 0, 1); }
Value RestAlong(Value x, int64_t axis) { return SliceAxis(x, x.rank() + axis, 1, x.dim(axis) - 1); }

}  // namespace

// Gauss-Jordan elimination, with the largest remaining element of each column as its pivot.
Value Solve(Value matrices, Value sides) {
  const int64_t size = RowsOfSystem(matrices);
  const Value joined = Concat({matrices, sides}, -1);
  const Dims batch = BatchOfSystems(joined);
  Value rest = Reshape(joined, {Product(batch), size, joined.dim(-1)});
  const Value rows = Iota(rest.graph(), DType::kI32, size, 1, 3);
  for (int64_t step = 0; step < size; ++step) {
    const Value here = DimScalar(rest.graph(), DType::kI32, step);
    Value row = SliceAxis(rest, 1, step, 1);
    if (step + 1 < size) {
      const Value candidates = Abs(SliceAxis(FirstAlong(rest, -1), 1, step, size - step));
      const Value chosen = ArgReduce(ops::kArgMax, candidates, 1, DType::kI32) + here;
      const Value displaced = std::exchange(row, Gather(rest, chosen, 1, 1));
      rest = Select(Equal(rows, Unsqueeze(chosen, {1})), displaced, rest);
    }
    const Value unit = RestAlong(row, -1) / FirstAlong(row, -1);
    rest = Select(Equal(rows, here), unit, RestAlong(rest, -1) - FirstAlong(rest, -1) * unit);
  }
  return Reshape(rest, batch + rest.shape().Sub(1));
}

Value SolveTriangular(Value matrices, Value sides, bool is_lower) {
  const int64_t size = RowsOfSystem(matrices);
  // Read backwards, an upper triangle is a lower one.
  const auto ordered = [&](Value x, const Ints& axes) { return is_lower ? x : Reverse(x, axes); };
  matrices = ordered(matrices, {-2, -1});
  sides = ordered(sides, {-2});
  Values solved;
  for (int64_t step = 0; step < size; ++step) {
    const Value column = SliceAxis(SliceAxis(matrices, matrices.rank() - 1, step, 1),
                                   matrices.rank() - 2, step, size - step);
    solved.push_back(FirstAlong(sides, -2) / FirstAlong(column, -2));
    if (step + 1 < size) sides = RestAlong(sides, -2) - RestAlong(column, -2) * solved.back();
  }
  return ordered(Concat(solved, -2), {-2});
}

Value Inverted(Value matrices) {
  const int64_t size = RowsOfSystem(matrices);
  const auto position = [&](int64_t axis) {
    return Iota(matrices.graph(), DType::kI32, size, axis, 2);
  };
  const Value identity = Cast(Equal(position(0), position(1)), matrices.dtype());
  return Solve(matrices, Broadcast(identity, BatchOfSystems(matrices) + Dims{size, size}));
}

Value Cholesky(Value matrices) {
  const int64_t size = RowsOfSystem(matrices);
  const Dims batch = BatchOfSystems(matrices);
  Value rest = Reshape(matrices, {Product(batch), size, size});
  Values columns;
  for (int64_t step = 0; step < size; ++step) {
    const Value first = FirstAlong(rest, -1);
    const Value column = first / Sqrt(FirstAlong(first, -2));
    columns.push_back(Pad(column, {0, step, 0}, {0, 0, 0}));
    if (step + 1 == size) break;
    const Value below = RestAlong(column, -2);
    rest = RestAlong(RestAlong(rest, -1), -2) - below * Transpose(below, {0, 2, 1});
  }
  return Reshape(Concat(columns, 2), batch + Dims{size, size});
}

}  // namespace liteconv
