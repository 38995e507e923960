// Element-wise ops and matrix products.
#include <cmath>

#include "converter/onnx/ops/op_table.h"
#include "ir/builders/einsum.h"
#include "ir/builders/functions.h"
#include "ir/builders/integer_division.h"
#include "ir/builders/special_functions.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"

namespace liteconv::onnx {
namespace {

// Lines up the first axis of `x` with `axis` of a tensor of rank `rank`.
Value StartingAt(Value x, int64_t axis, int64_t rank) {
  Require(axis + x.rank() <= rank, "its operands do not broadcast");
  return Reshape(x, x.shape() + Dims(rank - axis - x.rank(), 1));
}

// Before opset 7, an attribute could say where the second operand's axes belong.
Translation Arithmetic(const Op& target) {
  return [&target](Operation& op) {
    const bool is_placed = op.opset() < 7 && op.Flag("broadcast") && op.Has("axis");
    const int64_t rank = op[0].rank();
    return Build(target, {op[0], is_placed ? StartingAt(op[1], op.Axis(rank), rank) : op[1]});
  };
}

Translation Variadic(const Op& target) {
  return [&target](Operation& op) { return Chained(target, op.operands()); };
}

Value Average(Operation& op) {
  return Chained(ops::kAdd, op.operands()) / static_cast<double>(op.operands().size());
}

// The result has the type of the base.
Value Power(Value base, Value exponent) {
  const bool needs_floats = !IsFloat(base.dtype()) && IsFloat(exponent.dtype());
  const DType dtype = needs_floats ? exponent.dtype() : base.dtype();
  const Value power = Pow(Cast(base, dtype), Cast(exponent, dtype));
  return Cast(power, base.dtype());
}

Value Remainder(Operation& op) {
  return op.Flag("fmod") ? TruncatedMod(op[0], op[1]) : FloorMod(op[0], op[1]);
}

Value Infinities(Operation& op) {
  const auto is = [&](double infinity) { return Equal(op[0], Scalar(op[0], infinity)); };
  const bool negative = op.Flag("detect_negative", true);
  if (op.Flag("detect_positive", true)) return negative ? IsInf(op[0]) : is(INFINITY);
  return negative ? is(-INFINITY) : Filled(op.graph(), {DType::kBool, op[0].shape()}, 0);
}

Value Clip(Operation& op) {
  Value x = op[0];
  const Value lower = op.AttributeOrOperand("min", 1);
  const Value upper = op.AttributeOrOperand("max", 2);
  const std::optional<double> least = lower ? SplatOf(lower) : -INFINITY;
  const std::optional<double> most = upper ? SplatOf(upper) : INFINITY;
  if (IsFloat(x.dtype()) && least && most && *least <= *most) return Clamp(x, *least, *most);
  if (lower) x = Max(x, Cast(Reshape(lower, {}), x.dtype()));
  return upper ? Min(x, Cast(Reshape(upper, {}), x.dtype())) : x;
}

Value ParametricRelu(Operation& op) {
  const bool is_per_channel = op.opset() < 7 && op[1].rank() == 1 && op[0].rank() > 1;
  return Build(ops::kPrelu, {op[0], is_per_channel ? AlongAxis(op[1], 1, op[0].rank()) : op[1]});
}

Value Selu(Operation& op) {
  return Elu(op[0], op.Float("alpha", 1.67326319F)) * op.Float("gamma", 1.05070102F);
}

Value Celu(Operation& op) {
  const double alpha = op.Float("alpha", 1);
  Require(alpha > 0, "alpha is not positive");
  return Elu(op[0] / alpha, 1) * alpha;
}

Value Gelu(Operation& op) {
  const bool is_approximate = op.Choice("approximate", {"none", "tanh"}) == "tanh";
  return Build(ops::kGelu, {op[0]}, {kApproximate(is_approximate)});
}

Value Swish(Operation& op) { return op[0] * Logistic(op[0] * op.Float("alpha", 1)); }

Value HardSigmoid(Operation& op) {
  return Clamp(op[0] * op.Float("alpha", 0.2F) + op.Float("beta", 0.5F), 0, 1);
}

Value ThresholdedRelu(Operation& op) {
  const Value x = op[0];
  return Select(Greater(x, Scalar(x, op.Float("alpha", 1))), x, Scalar(x, 0));
}

Value Shrink(Operation& op) {
  const Value x = op[0];
  Require(IsFloat(x.dtype()), "only floats are supported");
  const double bias = op.Float("bias", 0);
  const Value limit = Scalar(x, op.Float("lambd", 0.5F));
  return Select(Less(x, -limit), x + bias, Select(Greater(x, limit), x - bias, Scalar(x, 0)));
}

Value Gemm(Operation& op) {
  if (op.opset() < 7) op.Ignore({"broadcast"});
  Require((op[0].rank() == 2 || op.opset() >= 29) && op[1].rank() == 2,
          "its operands are not matrices");
  const bool transposes = op.Flag("transA") && op[0].rank() > 1;
  const auto scaled = [&](Value x, double factor) {
    Require(IsFloat(x.dtype()) || factor == std::floor(factor), "it scales integers by ", factor);
    return factor == 1 ? x : x * factor;
  };
  const Value product =
      scaled(MatMul(op[0], op[1], transposes, op.Flag("transB")), op.Float("alpha", 1));
  const double beta = op.Float("beta", 1);
  return op.Optional(2) && beta != 0 ? product + scaled(op[2], beta) : product;
}

// Each row is multiplied by the matrices that its indices pick.
Value GroupedProducts(Operation& op) {
  Require(op[0].rank() == 2 && op[1].rank() == 3 && op[2].rank() == 2,
          "it takes rows, a stack of matrices, and indices for each row");
  const Value rows = Unsqueeze(op[0], {1, 2});
  const Value products =
      Squeeze(MatMul(rows, Gather(op[1], op[2], 0), false, op.Flag("transB")), {2});
  return op.Optional(3) ? products + Gather(op[3], op[2], 0) : products;
}

Value Binarize(Operation& op) {
  const Value x = op[0];
  const double threshold = op.Float("threshold", 0);
  const Value bound = Scalar(x, IsFloat(x.dtype()) ? threshold : std::floor(threshold));
  return Cast(Greater(x, bound), x.dtype());
}

// The result has at least two axes.
Value ExtractFeatures(Operation& op) {
  const Value x = ExtendToRank(op[0], std::max<int64_t>(op[0].rank(), 2));
  return Gather(x, Flatten(op[1]), x.rank() - 1);
}

Value ScaleFeatures(Operation& op) {
  return (Cast(op[0], DType::kF32) - op.ConstantOf("offset")) * op.ConstantOf("scale");
}

}  // namespace

List<OpRow> MathOps() {
  return {
      {"Abs", Direct(ops::kAbs)},
      {"Neg", Direct(ops::kNeg)},
      {"Sign", Direct(ops::kSign)},
      {"Floor", Direct(ops::kFloor)},
      {"Ceil", Direct(ops::kCeil)},
      {"Round", Direct(ops::kRound)},
      {"Sqrt", Direct(ops::kSqrt)},
      {"Reciprocal", Unary(Reciprocal)},
      {"Exp", Direct(ops::kExp)},
      {"Log", Direct(ops::kLog)},
      {"Expm1", Unary(Expm1)},
      {"Log1p", Unary(Log1p)},
      {"Erf", Direct(ops::kErf)},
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
      {"IsNaN", Unary(IsNan)},
      {"IsInf", Infinities, "without XNNPACK, arithmetic yields no infinity"},

      {"Relu", Unary(Relu)},
      {"Clip", Clip},
      {"LeakyRelu", [](Operation& op) { return LeakyRelu(op[0], op.Float("alpha", 0.01F)); }},
      {"PRelu", ParametricRelu},
      {"ThresholdedRelu", ThresholdedRelu},
      {"Elu", [](Operation& op) { return Elu(op[0], op.Float("alpha", 1)); }},
      {"Selu", Selu},
      {"Celu", Celu, "positive alpha"},
      {"Gelu", Gelu},
      {"Sigmoid", Direct(ops::kLogistic)},
      {"HardSigmoid", HardSigmoid},
      {"Swish", Swish},
      {"SwiGLU", [](Operation& op) { return Swish(op) * op[1]; }},
      {"GeGLU", [](Operation& op) { return Gelu(op) * op[1]; }},
      {"HardSwish", Direct(ops::kHardSwish)},
      {"Mish", Unary([](Value x) { return x * Tanh(Softplus(x)); })},
      {"Softplus", Unary(Softplus)},
      {"Softsign", Unary(Softsign)},
      {"Shrink", Shrink, "floats"},

      {"Add", Arithmetic(ops::kAdd)},
      {"Sub", Arithmetic(ops::kSub)},
      {"Mul", Arithmetic(ops::kMul)},
      {"Div", Arithmetic(ops::kDiv)},
      {"Pow", Binary(Power)},
      {"Mod", Remainder},
      {"Sum", Variadic(ops::kAdd)},
      {"Max", Variadic(ops::kMax)},
      {"Min", Variadic(ops::kMin)},
      {"Mean", Average},

      {"Equal", Direct(ops::kEqual)},
      {"Less", Direct(ops::kLess)},
      {"LessOrEqual", Direct(ops::kLessEqual)},
      {"Greater", Binary(Greater)},
      {"GreaterOrEqual", Binary(GreaterEqual)},
      {"And", Direct(ops::kAnd)},
      {"Or", Direct(ops::kOr)},
      {"Xor", Direct(ops::kNotEqual)},
      {"Not", Direct(ops::kNot)},
      {"Where", [](Operation& op) { return Select(op[0], op[1], op[2]); }},

      {"MatMul", [](Operation& op) { return MatMul(op[0], op[1]); }},
      {"Gemm", Gemm},
      {"GroupedMatMul", GroupedProducts},
      {"Det", Unary(Determinant), "a fixed size of at most 64 rows"},
      {"Einsum", [](Operation& op) { return Einsum(op.Text("equation"), op.operands()); }},

      {"ai.onnx.ml.Binarizer", Binarize},
      {"ai.onnx.ml.ArrayFeatureExtractor", ExtractFeatures},
      {"ai.onnx.ml.Scaler", ScaleFeatures},
  };
}

}  // namespace liteconv::onnx
