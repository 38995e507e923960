// Element-wise instructions.
#include <cmath>
#include <map>
#include <numbers>

#include "converter/xla/ops/division.h"
#include "converter/xla/ops/op_table.h"
#include "ir/builders/bitwise.h"
#include "ir/builders/functions.h"
#include "ir/builders/layers.h"
#include "ir/ops/bits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"

namespace liteconv::xla {
namespace {

OpRow Plain(std::string_view name, const Op& target) {
  return {name, target.operands, [&target](Operation& op) { return Build(target, op.leaves()); }};
}

// For a function that the IR has no op for, and spells out.
OpRow Spelt(std::string_view name, Value (*function)(Value)) { return {name, 1, Unary(function)}; }

// On bools, XLA's arithmetic is logic: a sum is an or, and a product an and.
OpRow Arithmetic(std::string_view name, const Op& of_numbers, const Op& of_predicates) {
  return {name, 2, [&of_numbers, &of_predicates](Operation& op) {
            return Build(op[0].dtype() == DType::kBool ? of_predicates : of_numbers, op.leaves());
          }};
}

// Adding a half first would round the float just below a half up.
Value RoundHalfAway(Value x) {
  const Value size = Abs(x);
  const Value whole = Floor(size);
  return Sign(x) * Select(Less(size - whole, Scalar(x, 0.5)), whole, whole + 1);
}

Value CubeRoot(Value x) { return Sign(x) * Pow(Abs(x), Scalar(x, 1.0 / 3)); }

// Integers that rank -NaN < -inf < ... < -0 < 0 < ... < inf < NaN.
Value TotalRank(Value x) {
  const Value bits = Bitcast(Cast(x, DType::kF32), DType::kI32);
  return Select(Less(bits, Scalar(bits, 0)), BitwiseXor(bits, Scalar(bits, INT32_MAX)), bits);
}

Value Comparison(Operation& op) {
  static const std::map<std::string, Value (*)(Value, Value)> directions = {
      {"EQ", Equal},     {"NE", NotEqual}, {"LT", Less},
      {"LE", LessEqual}, {"GT", Greater},  {"GE", GreaterEqual},
  };
  const auto found = directions.find(op.Text("comparison_direction"));
  Require(found != directions.end(), "its direction is unknown");
  const bool is_total = op.Text("comparison_type") == "TOTALORDER" && IsFloat(op[0].dtype());
  return is_total ? found->second(TotalRank(op[0]), TotalRank(op[1])) : found->second(op[0], op[1]);
}

// Rounds an f32 to the nearest that lacks its lowest `dropped` bits, with ties to even.
Value RoundMantissa(Value x, int64_t dropped) {
  if (dropped <= 0) return x;
  const Value bits = Bitcast(x, DType::kI32);
  const double step = std::ldexp(1, static_cast<int>(dropped));
  const auto kept = [&](Value each) {
    return ShiftRightArithmetic(each, Scalar(each, static_cast<double>(dropped)));
  };
  const Value odd = FloorMod(kept(bits), Scalar(bits, 2));
  return Select(IsNan(x), x, Bitcast(kept(bits + odd + (step / 2 - 1)) * step, DType::kF32));
}

// The narrower format has no subnormal numbers.
Value LimitExponent(Value x, int64_t exponent_bits) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const Value size = Abs(x);
  const Value infinity = Select(Less(x, Scalar(x, 0)), Scalar(x, -INFINITY), Scalar(x, INFINITY));
  return Select(GreaterEqual(size, Scalar(x, std::ldexp(2, bias))), infinity,
                Select(Less(size, Scalar(x, std::ldexp(2, -bias))), x * 0, x));
}

Value ReducePrecision(Operation& op) {
  constexpr int kExponentBits = 8;
  constexpr int kMantissaBits = 23;
  const DType dtype = op[0].dtype();
  const int64_t exponent_bits = op.Int("exponent_bits");
  const int64_t mantissa_bits = op.Int("mantissa_bits");
  Require(IsFloat(dtype) && Holds(DType::kF32, dtype), "it is not supported for ", dtype);
  Require(exponent_bits > 0 && mantissa_bits >= 0, "it leaves no bits");
  if (exponent_bits >= kExponentBits && mantissa_bits >= kMantissaBits) return op[0];
  const Value rounded = RoundMantissa(Cast(op[0], DType::kF32), kMantissaBits - mantissa_bits);
  return Cast(exponent_bits < kExponentBits ? LimitExponent(rounded, exponent_bits) : rounded,
              dtype);
}

Value NormalizeBatch(Operation& op) {
  return BatchNorm(op[0], {op[1], op[2], op[3], op[4], op.Float("epsilon")},
                   op.Int("feature_index"));
}

}  // namespace

List<OpRow> MathOps() {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  return {
      Plain("negate", kNeg),
      Plain("sign", kSign),
      Plain("floor", kFloor),
      Plain("ceil", kCeil),
      Plain("round-nearest-even", kRound),
      Spelt("round-nearest-afz", RoundHalfAway),
      Plain("sqrt", kSqrt),
      Plain("rsqrt", kRsqrt),
      Spelt("cbrt", CubeRoot),
      Plain("exponential", kExp),
      Spelt("exponential-minus-one", Expm1),
      Plain("log", kLog),
      Spelt("log-plus-one", Log1p),
      OnlyInStableHlo(Spelt("exp2", [](Value x) { return Pow(Scalar(x, 2), x); })),
      OnlyInStableHlo(Spelt("log2", [](Value x) { return Log(x) * std::numbers::log2e; })),
      Plain("logistic", kLogistic),
      Plain("erf", kErf),
      Plain("sine", kSin),
      Plain("cosine", kCos),
      Spelt("tan", Tan),
      Spelt("asin", Asin),
      Spelt("acos", Acos),
      Plain("atan2", kAtan2),
      Spelt("sinh", Sinh),
      Spelt("cosh", Cosh),
      Plain("tanh", kTanh),
      Spelt("asinh", Asinh),
      Spelt("acosh", Acosh),
      Spelt("atanh", Atanh),
      Spelt("is-finite", IsFinite),

      Arithmetic("add", kAdd, kOr),
      Arithmetic("multiply", kMul, kAnd),
      Arithmetic("maximum", kMax, kOr),
      Arithmetic("minimum", kMin, kAnd),
      Plain("subtract", kSub),
      {"divide", 2, Binary(Quotient)},
      OnlyInStableHlo({"fma", 3, [](Operation& op) { return op[0] * op[1] + op[2]; }}),
      Plain("power", kPow),
      {"remainder", 2, Binary(Remainder)},
      {"compare", 2, Comparison},
      Plain("select", kSelect),
      {"clamp", 3, [](Operation& op) { return Min(Max(op[1], op[0]), op[2]); }},
      {"reduce-precision", 1, ReducePrecision, "not of f64"},
      {"batch-norm-inference", 5, NormalizeBatch},
  };
}

}  // namespace liteconv::xla
