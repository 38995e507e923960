// Inverses, solutions and factors of small matrices.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/linear_systems.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

Value SystemOf(Operation& op) {
  return op.Flag("adjoint") ? Transpose(op[0], SwapLastTwo(op[0].rank())) : op[0];
}

Value SolveByTriangle(Operation& op) {
  return SolveTriangular(SystemOf(op), op[1], op.Flag("lower", true) != op.Flag("adjoint"));
}

}  // namespace

List<OpRow> MatrixOps() {
  return {
      {"MatrixInverse", [](Operation& op) { return Inverted(SystemOf(op)); }, kSystemLimits},
      {"MatrixSolve", [](Operation& op) { return Solve(SystemOf(op), op[1]); }, kSystemLimits},
      {"MatrixTriangularSolve", SolveByTriangle, kSystemLimits},
      {"Cholesky", Unary(Cholesky), kSystemLimits},
  };
}

}  // namespace liteconv::tensorflow
