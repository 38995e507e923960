// Element-wise ops, reductions and matrix products.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/cumulative.h"
#include "ir/builders/functions.h"
#include "ir/builders/integer_division.h"
#include "ir/builders/layers.h"
#include "ir/builders/special_functions.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// Shapes that do not broadcast are refused, whatever the attribute asks for.
Translation Equality(const Op& target) {
  return [&target](Operation& op) {
    op.Ignore({"incompatible_shape_error"});
    return Build(target, op.operands());
  };
}

Translation Reduction(const Op& target) {
  return [&target](Operation& op) {
    return Reduce(target, op[0], op.IntsAt(1, "axes"), op.Flag("keep_dims"));
  };
}

Translation ArgReduction(const Op& target) {
  return [&target](Operation& op) {
    return ArgReduce(target, op[0], op.IntAt(1, "axis"),
                     op.ElementType("output_type", DType::kI64));
  };
}

Value ZeroWhereZero(Value tested, Value otherwise) {
  const Value zero = Scalar(tested, 0);
  return Select(Equal(tested, zero), zero, otherwise);
}

Value TruncatedDiv(Value a, Value b) { return IsFloat(a.dtype()) ? Truncate(a / b) : a / b; }

Value SquaredDifference(Value a, Value b) {
  return IsFloat(a.dtype()) ? Build(ops::kSquaredDifference, {a, b}) : Square(a - b);
}

Value Selu(Value x) {
  constexpr double kSeluAlpha = 1.6732632423543772;
  constexpr double kSeluScale = 1.0507009873554805;
  return Elu(x, kSeluAlpha) * kSeluScale;
}

// Unlike NumPy's rule, a condition of lower rank lines up with the first axis.
Value SelectRows(Operation& op) {
  const Value condition = op[0].rank() == 1 ? AlongAxis(op[0], 0, op[1].rank()) : op[0];
  return Select(condition, op[1], op[2]);
}

Value EuclideanNorm(Operation& op) {
  return Sqrt(Sum(Square(op[0]), op.IntsAt(1, "axes"), op.Flag("keep_dims")));
}

Value CumulativeSum(Operation& op) {
  return Cumsum(op[0], op.IntAt(1, "axis"), op.Flag("exclusive"), op.Flag("reverse"));
}

Value CumulativeProduct(Operation& op) {
  return Cumulative(ops::kMul, op[0], op.IntAt(1, "axis"), op.Flag("exclusive"),
                    op.Flag("reverse"));
}

Value RunningLogSumExp(Operation& op) {
  return CumulativeLogSumExp(op[0], op.IntAt(1, "axis"), op.Flag("exclusive"), op.Flag("reverse"));
}

Value AreClose(Operation& op) {
  return Less(Abs(op[0] - op[1]), Scalar(op[0], op.Float("tolerance", 1e-5F)));
}

Value CrossProduct(Value a, Value b) {
  const auto turned = [](Value x) { return GatherAt(x, {1, 2, 0}, x.rank() - 1); };
  Require(a.dim(-1) == 3, "its vectors do not have 3 elements");
  return turned(a * turned(b) - turned(a) * b);
}

// The loss, and its gradient.
Values CrossEntropy(Operation& op) {
  const Value logits = Broadcast(op[0], BroadcastShapes(op[0].shape(), op[1].shape()));
  return {-Sum(op[1] * LogSoftmax(logits, -1), {-1}, false), Softmax(logits, -1) - op[1]};
}

Values SparseCrossEntropy(Operation& op) {
  const Value labels = OneHot(op[1], op[0].dim(1), 1, Scalar(op[0], 1), Scalar(op[0], 0));
  return {-Gather(LogSoftmax(op[0], 1), op[1], 1, 1), Softmax(op[0], 1) - labels};
}

Value MatrixProduct(Operation& op) {
  op.Ignore({"grad_a", "grad_b"});
  Require(op[0].rank() == 2 && op[1].rank() == 2, "its operands are not matrices");
  return MatMul(op[0], op[1], op.Flag("transpose_a"), op.Flag("transpose_b"));
}

Value BatchProduct(Operation& op) {
  op.Ignore({"grad_x", "grad_y"});
  Require(!op.IsComplex("T") || !(op.Flag("adj_x") || op.Flag("adj_y")),
          "the adjoint of a complex matrix is not supported");
  const DType dtype = op.ElementType("Tout", op[0].dtype());
  return MatMul(Cast(op[0], dtype), Cast(op[1], dtype), op.Flag("adj_x"), op.Flag("adj_y"));
}

}  // namespace

List<OpRow> MathOps() {
  constexpr std::string_view kClampedInfinities = "without XNNPACK, arithmetic yields no infinity";
  constexpr std::string_view kFixedAxis = "a constant axis of fixed length";
  return {
      {"Abs", Direct(ops::kAbs)},
      {"Neg", Direct(ops::kNeg)},
      {"Sign", Direct(ops::kSign)},
      {"Floor", Direct(ops::kFloor)},
      {"Ceil", Direct(ops::kCeil)},
      {"Round", Direct(ops::kRound)},
      {"Rint", Direct(ops::kRound)},
      {"Square", Unary(Square)},
      {"Sqrt", Direct(ops::kSqrt)},
      {"Rsqrt", Direct(ops::kRsqrt)},
      {"Reciprocal", Unary(Reciprocal)},
      {"Inv", Unary(Reciprocal)},
      {"Exp", Direct(ops::kExp)},
      {"Expm1", Unary(Expm1)},
      {"Log", Direct(ops::kLog)},
      {"Log1p", Unary(Log1p)},
      {"Erf", Direct(ops::kErf)},
      {"Erfc", Unary(Erfc)},
      {"Erfinv", Unary(InverseErf)},
      {"Ndtri", Unary(NormalQuantile)},
      {"Lgamma", Unary(Lgamma)},
      {"Digamma", Unary(Digamma)},
      {"Sin", Direct(ops::kSin)},
      {"Cos", Direct(ops::kCos)},
      {"Tan", Unary(Tan)},
      {"Asin", Unary(Asin)},
      {"Acos", Unary(Acos)},
      {"Atan", Unary(Atan)},
      {"Sinh", Unary(Sinh)},
      {"Cosh", Unary(Cosh)},
      {"Tanh", Direct(ops::kTanh)},
      {"Asinh", Unary(Asinh)},
      {"Acosh", Unary(Acosh)},
      {"Atanh", Unary(Atanh)},
      {"IsNan", Unary(IsNan)},
      {"IsInf", Unary(IsInf), kClampedInfinities},
      {"IsFinite", Unary(IsFinite), kClampedInfinities},

      {"Relu", Unary(Relu)},
      {"Relu6", Unary([](Value x) { return Clamp(x, 0, 6); })},
      {"LeakyRelu", [](Operation& op) { return LeakyRelu(op[0], op.Float("alpha", 0.2F)); }},
      {"Elu", Direct(ops::kElu)},
      {"Selu", Unary(Selu)},
      {"Sigmoid", Direct(ops::kLogistic)},
      {"Softplus", Unary(Softplus)},
      {"Softsign", Unary(Softsign)},
      {"Softmax", Unary([](Value x) { return Softmax(x, -1); })},
      {"LogSoftmax", Unary([](Value x) { return LogSoftmax(x, -1); })},

      {"Add", Direct(ops::kAdd)},
      {"AddV2", Direct(ops::kAdd)},
      {"AddN", [](Operation& op) { return Chained(ops::kAdd, op.operands()); }},
      {"Sub", Direct(ops::kSub)},
      {"Mul", Direct(ops::kMul)},
      {"Div", Direct(ops::kDiv)},
      {"RealDiv", Direct(ops::kDiv)},
      {"FloorDiv", Direct(ops::kFloorDiv)},
      {"FloorMod", Direct(ops::kFloorMod)},
      {"TruncateDiv", Binary(TruncatedDiv)},
      {"TruncateMod", Binary(TruncatedMod)},
      {"Mod", Binary(TruncatedMod)},
      {"Pow", Direct(ops::kPow)},
      {"Maximum", Direct(ops::kMax)},
      {"Minimum", Direct(ops::kMin)},
      {"SquaredDifference", Binary(SquaredDifference)},
      {"Atan2", Direct(ops::kAtan2)},
      {"NextAfter", Binary(NextAfter), "float32"},
      {"DivNoNan", Binary([](Value x, Value y) { return ZeroWhereZero(y, x / y); })},
      {"MulNoNan", Binary([](Value x, Value y) { return ZeroWhereZero(y, x * y); })},
      {"Xdivy", Binary([](Value x, Value y) { return ZeroWhereZero(x, x / y); })},
      {"Xlogy", Binary([](Value x, Value y) { return ZeroWhereZero(x, x * Log(y)); })},
      {"Xlog1py", Binary([](Value x, Value y) { return ZeroWhereZero(x, x * Log1p(y)); })},
      {"ClipByValue", [](Operation& op) { return Max(Min(op[0], op[2]), op[1]); }},

      {"Equal", Equality(ops::kEqual)},
      {"NotEqual", Equality(ops::kNotEqual)},
      {"ApproximateEqual", AreClose},
      {"Less", Direct(ops::kLess)},
      {"LessEqual", Direct(ops::kLessEqual)},
      {"Greater", Binary(Greater)},
      {"GreaterEqual", Binary(GreaterEqual)},
      {"LogicalAnd", Direct(ops::kAnd)},
      {"LogicalOr", Direct(ops::kOr)},
      {"LogicalNot", Direct(ops::kNot)},
      {"Select", SelectRows},
      {"SelectV2", [](Operation& op) { return Select(op[0], op[1], op[2]); }},

      {"Sum", Reduction(ops::kSum)},
      {"Mean", Reduction(ops::kMean)},
      {"Prod", Reduction(ops::kProd)},
      {"Max", Reduction(ops::kReduceMax)},
      {"Min", Reduction(ops::kReduceMin)},
      {"Any", Reduction(ops::kAny)},
      {"All", Reduction(ops::kAll)},
      {"EuclideanNorm", EuclideanNorm},
      {"L2Loss", Unary([](Value x) { return Sum(Square(x), Range(x.rank()), false) * 0.5; })},
      {"ArgMax", ArgReduction(ops::kArgMax)},
      {"ArgMin", ArgReduction(ops::kArgMin)},
      {"Cumsum", CumulativeSum},
      {"Cumprod", CumulativeProduct, kFixedAxis},
      {"CumulativeLogsumexp", RunningLogSumExp, kFixedAxis},
      {"SoftmaxCrossEntropyWithLogits", {.outputs = {"loss", "backprop"}}, CrossEntropy},
      {"SparseSoftmaxCrossEntropyWithLogits",
       {.outputs = {"loss", "backprop"}},
       SparseCrossEntropy},

      {"Cross", Binary(CrossProduct)},
      {"MatrixDeterminant", Unary(Determinant), "a fixed size of at most 64 rows"},
      {"MatMul", MatrixProduct},
      {"BatchMatMul", BatchProduct},
      {"BatchMatMulV2", BatchProduct},
      {"BatchMatMulV3", BatchProduct},
  };
}

}  // namespace liteconv::tensorflow
