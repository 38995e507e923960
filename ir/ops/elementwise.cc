#include "ir/ops/elementwise.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "ir/ops/leaves.h"

namespace liteconv {
namespace ops {
namespace {

constexpr unsigned kTraits = kElementwise | kPermutable;

// What an op does to the elements of each kind. It takes only the kinds that it has a function
// for. A unary op ignores its second argument.
struct Arithmetic {
  double (*on_floats)(double, double) = nullptr;
  int64_t (*on_integers)(int64_t, int64_t) = nullptr;
  int64_t (*on_bools)(int64_t, int64_t) = nullptr;
  // With `on_integers`, on the numbers that stand for the texts.
  bool takes_strings = false;

  bool Takes(DType dtype) const {
    if (IsFloat(dtype)) return on_floats != nullptr;
    if (dtype == DType::kString) return takes_strings;
    return (dtype == DType::kBool ? on_bools : on_integers) != nullptr;
  }
};

template <typename Function>
Arithmetic OnNumbers(Function function) {
  return {function, function};
}

template <typename Function>
Arithmetic OnAnything(Function function, bool takes_strings = false) {
  return {function, function, function, takes_strings};
}

Dims BroadcastAll(const List<Type>& types) {
  Dims shape;
  for (const Type& type : types) shape = BroadcastShapes(shape, type.shape);
  return shape;
}

// Computes each distinct element once, so that a broadcast constant is never spelt out.
template <typename Wide, typename Function>
List<Tensor> MapElements(const TensorArgs& args, const Function& function) {
  const List<Tensor> compact = args.operands.Map([](const Tensor& t) { return t.Compact(); });
  const Ints sizes = Sizes(BroadcastAll(compact.Map([](const Tensor& t) { return t.type(); })));
  auto values = compact.Map([&](const Tensor& t) { return t.Broadcast(sizes).values<Wide>(); });
  const Wide* first = values[0].data();
  const Wide* second = values[values.size() > 1 ? 1 : 0].data();
  const Wide* third = values.back().data();
  Wide* result = values[0].data();
  for (int64_t i = 0, count = values[0].size(); i < count; ++i) {
    const Wide value = function(first[i], second[i], third[i]);
    // The sign of a new NaN depends on the processor, and would reach the file.
    const bool is_new_nan = std::isnan(value) && !std::isnan(first[i]) && !std::isnan(second[i]) &&
                            !std::isnan(third[i]);
    result[i] = is_new_nan ? std::numeric_limits<Wide>::quiet_NaN() : value;
  }
  return {Tensor::Of(args.dtype, sizes, values[0]).Broadcast(args.sizes)};
}

OpDefinition Elementwise(std::string_view name, int operands, Arithmetic arithmetic,
                         unsigned traits = 0) {
  return {
      .name = name,
      .operands = operands,
      .traits = kTraits | traits,
      .infer = [=](const TypeArgs& args) -> List<Type> {
        const DType dtype = args[0].dtype;
        Require(args.operands.back().dtype == dtype, "its operands differ in element type");
        Require(arithmetic.Takes(dtype), name, " is not defined for ", dtype);
        return {{dtype, BroadcastAll(args.operands)}};
      },
      .evaluate =
          [=](const TensorArgs& args) {
            if (IsFloat(args[0].dtype())) {
              return MapElements<double>(
                  args, [&](double a, double b, double) { return arithmetic.on_floats(a, b); });
            }
            const auto function =
                args[0].dtype() == DType::kBool ? arithmetic.on_bools : arithmetic.on_integers;
            return MapElements<int64_t>(
                args, [&](int64_t a, int64_t b, int64_t) { return function(a, b); });
          },
  };
}

OpDefinition Comparison(std::string_view name, Arithmetic arithmetic, unsigned traits = 0) {
  OpDefinition op = Elementwise(name, 2, arithmetic, traits);
  op.infer = [infer = op.infer](const TypeArgs& args) -> List<Type> {
    return {{DType::kBool, infer(args)[0].shape}};
  };
  return op;
}

// A function of one float and the op's attributes.
OpDefinition Activation(std::string_view name, const List<const AttrKey*>& keys,
                        std::function<double(double)> (*bind)(const Attrs&)) {
  OpDefinition op = Elementwise(name, 1, {[](double x, double) { return x; }});
  op.keys = keys;
  op.evaluate = [bind](const TensorArgs& args) {
    const std::function<double(double)> function = bind(args.attrs);
    return MapElements<double>(args, [&](double x, double, double) { return function(x); });
  };
  return op;
}

template <double (*kFunction)(double)>
OpDefinition FloatFunction(std::string_view name) {
  return Elementwise(name, 1, {[](double x, double) { return kFunction(x); }});
}

// Scaling or shifting a weight is only recorded, to be done as the weight is written.
OpDefinition Deferred(Tensor (Tensor::*record)(const Tensor&) const, OpDefinition op) {
  constexpr int64_t kFewestDeferred = 1024;
  op.evaluate = [record, eager = op.evaluate](const TensorArgs& args) -> List<Tensor> {
    for (const int64_t i : {0, 1}) {
      const int64_t count = args[i].Compact().count();
      if (args.dtype == DType::kF32 && count >= kFewestDeferred && args[i].sizes() == args.sizes &&
          args[1 - i].Compact().count() < count) {
        return {(args[i].*record)(args[1 - i])};
      }
    }
    return eager(args);
  };
  return op;
}

int64_t WrappingAdd(int64_t a, int64_t b) {
  __builtin_add_overflow(a, b, &a);
  return a;
}

int64_t WrappingMul(int64_t a, int64_t b) {
  __builtin_mul_overflow(a, b, &a);
  return a;
}

int64_t WrappingSub(int64_t a, int64_t b) { return WrappingAdd(a, WrappingMul(b, -1)); }

int64_t TruncatingDiv(int64_t a, int64_t b) {
  Require(b != 0, "an integer is divided by zero");
  return b == -1 ? WrappingMul(a, -1) : a / b;
}

int64_t FlooringDiv(int64_t a, int64_t b) {
  const int64_t quotient = TruncatingDiv(a, b);
  return WrappingMul(quotient, b) != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

int64_t FlooringMod(int64_t a, int64_t b) {
  return WrappingSub(a, WrappingMul(FlooringDiv(a, b), b));
}

double FloatMod(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t IntegerPow(int64_t base, int64_t exponent) {
  Require(exponent >= 0, "an integer is raised to a negative power");
  int64_t power = 1;
  for (; exponent > 0; exponent /= 2, base = WrappingMul(base, base)) {
    if (exponent % 2 == 1) power = WrappingMul(power, base);
  }
  return power;
}

double InverseRoot(double x) { return 1 / std::sqrt(x); }
double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double LogOfOnePlusExp(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double ExponentialLinear(double x) { return x < 0 ? std::expm1(x) : x; }
double HardSwish(double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }
double ExactGelu(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }
double TanhGelu(double x) {
  return x * Sigmoid(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}

using Bound = std::function<double(double)>;

}  // namespace

const Op kAbs(Elementwise("abs", 1,
                          {[](double x, double) { return std::abs(x); },
                           [](int64_t x, int64_t) { return x < 0 ? WrappingMul(x, -1) : x; }}));
const Op kNeg(Elementwise("neg", 1,
                          {[](double x, double) { return -x; },
                           [](int64_t x, int64_t) { return WrappingMul(x, -1); }}));
const Op kSign(Elementwise("sign", 1, OnNumbers([]<typename T>(T x, T) -> T {
                             return x > 0 ? 1 : x < 0 ? -1 : x;
                           })));
const Op kFloor(FloatFunction<::floor>("floor"));
const Op kCeil(FloatFunction<::ceil>("ceil"));
const Op kRound(FloatFunction<::nearbyint>("round"));
const Op kSqrt(FloatFunction<::sqrt>("sqrt"));
const Op kRsqrt(FloatFunction<InverseRoot>("rsqrt"));
const Op kExp(FloatFunction<::exp>("exp"));
const Op kLog(FloatFunction<::log>("log"));
const Op kSin(FloatFunction<::sin>("sin"));
const Op kCos(FloatFunction<::cos>("cos"));
const Op kErf(FloatFunction<::erf>("erf"));
const Op kSoftplus(FloatFunction<LogOfOnePlusExp>("softplus"));
const Op kTanh(FloatFunction<::tanh>("tanh"));
const Op kLogistic(FloatFunction<Sigmoid>("logistic"));
const Op kElu(FloatFunction<ExponentialLinear>("elu"));
const Op kHardSwish(FloatFunction<HardSwish>("hard_swish"));

const Op kClamp(Activation("clamp", {&kLower, &kUpper}, [](const Attrs& attrs) -> Bound {
  return [lower = attrs[kLower], upper = attrs[kUpper]](double x) {
    return std::min(std::max(x, lower), upper);
  };
}));
const Op kLeakyRelu(Activation("leaky_relu", {&kAlpha}, [](const Attrs& attrs) -> Bound {
  return [alpha = attrs[kAlpha]](double x) { return x < 0 ? alpha * x : x; };
}));
const Op kGelu(Activation("gelu", {&kApproximate}, [](const Attrs& attrs) -> Bound {
  return attrs[kApproximate] ? TanhGelu : ExactGelu;
}));
const Op kPrelu(Elementwise("prelu", 2, {[](double x, double a) { return x < 0 ? a * x : x; }}));

const Op kAdd(Deferred(
    &Tensor::Shifted,
    Elementwise("add", 2, {[](double a, double b) { return a + b; }, WrappingAdd}, kCommutative)));
const Op kSub(Elementwise("sub", 2, {[](double a, double b) { return a - b; }, WrappingSub}));
const Op kMul(Deferred(
    &Tensor::Scaled,
    Elementwise("mul", 2, {[](double a, double b) { return a * b; }, WrappingMul}, kCommutative)));
const Op kDiv(Elementwise("div", 2, {[](double a, double b) { return a / b; }, TruncatingDiv}));
const Op kFloorDiv(
    Elementwise("floor_div", 2,
                // The quotient is rounded to f32 first, as in the frameworks and in the kernel.
                {[](double a, double b) -> double { return std::floor(static_cast<float>(a / b)); },
                 FlooringDiv}));
const Op kFloorMod(Elementwise("floor_mod", 2, {FloatMod, FlooringMod}));
const Op kPow(Elementwise("pow", 2, {::pow, IntegerPow}));
const Op kAtan2(Elementwise("atan2", 2, {::atan2}));
const Op kMax(Elementwise("max", 2, OnNumbers([](auto a, auto b) { return std::max(a, b); }),
                          kCommutative));
const Op kMin(Elementwise("min", 2, OnNumbers([](auto a, auto b) { return std::min(a, b); }),
                          kCommutative));
const Op kSquaredDifference(Elementwise("squared_difference", 2,
                                        {[](double a, double b) { return (a - b) * (a - b); }},
                                        kCommutative));

const Op kEqual(Comparison("equal",
                           OnAnything([]<typename T>(T a, T b) -> T { return a == b; }, true),
                           kCommutative));
const Op kNotEqual(Comparison("not_equal",
                              OnAnything([]<typename T>(T a, T b) -> T { return a != b; }, true),
                              kCommutative));
const Op kLess(Comparison("less", OnAnything([]<typename T>(T a, T b) -> T { return a < b; })));
const Op kLessEqual(Comparison("less_equal",
                               OnAnything([]<typename T>(T a, T b) -> T { return a <= b; })));
const Op kAnd(Elementwise("and", 2, {.on_bools = WrappingMul}, kCommutative));
const Op kOr(Elementwise("or", 2, {.on_bools = WrappingAdd}, kCommutative));
const Op kNot(Elementwise("not", 1, {.on_bools = [](int64_t x, int64_t) { return 1 - x; }}));

const Op kSelect({
    .name = "select",
    .operands = 3,
    .traits = kTraits,
    .infer = [](const TypeArgs& args) -> List<Type> {
      Require(args[0].dtype == DType::kBool, "the condition is not bool");
      Require(args[1].dtype == args[2].dtype, "the two choices differ in element type");
      return {{args[1].dtype, BroadcastAll(args.operands)}};
    },
    .evaluate =
        [](const TensorArgs& args) {
          const auto choose = [](auto condition, auto a, auto b) { return condition != 0 ? a : b; };
          return IsFloat(args.dtype) ? MapElements<double>(args, choose)
                                     : MapElements<int64_t>(args, choose);
        },
});

const Op kCast({
    .name = "cast",
    .keys = {&kDType},
    .traits = kTraits | kIdleIfSameType,
    .infer = [](const TypeArgs& args) -> List<Type> {
      Require((args[0].dtype == DType::kString) == (args[kDType] == DType::kString),
              "the runtime cannot convert between strings and numbers");
      return {{args[kDType], args[0].shape}};
    },
    .evaluate =
        [](const TensorArgs& args) {
          const auto keep = [](auto x, auto, auto) { return x; };
          return IsFloat(args[0].dtype()) ? MapElements<double>(args, keep)
                                          : MapElements<int64_t>(args, keep);
        },
});

}  // namespace ops

Value operator+(Value a, Value b) { return Build(ops::kAdd, {a, b}); }
Value operator-(Value a, Value b) { return Build(ops::kSub, {a, b}); }
Value operator*(Value a, Value b) { return Build(ops::kMul, {a, b}); }
Value operator/(Value a, Value b) { return Build(ops::kDiv, {a, b}); }
Value operator+(Value a, double b) { return b == 0 ? a : a + Scalar(a, b); }
Value operator-(Value a, double b) { return b == 0 ? a : a - Scalar(a, b); }
Value operator*(Value a, double b) { return b == 1 ? a : a * Scalar(a, b); }
Value operator/(Value a, double b) { return b == 1 ? a : a / Scalar(a, b); }
Value operator-(double a, Value b) { return Scalar(b, a) - b; }
Value operator/(double a, Value b) { return Scalar(b, a) / b; }

Value Select(Value condition, Value if_true, Value if_false) {
  return Build(ops::kSelect, {condition, if_true, if_false});
}

Value Cast(Value x, DType dtype) {
  return x.dtype() == dtype ? x : Build(ops::kCast, {x}, {kDType(dtype)});
}

Value Clamp(Value x, double lower, double upper) {
  if (IsFloat(x.dtype())) return Build(ops::kClamp, {x}, {kLower(lower), kUpper(upper)});
  if (lower > Lowest(x.dtype())) x = Max(x, Scalar(x, lower));
  return upper < Highest(x.dtype()) ? Min(x, Scalar(x, upper)) : x;
}

Value Relu(Value x) { return Clamp(x, 0, INFINITY); }
Value LeakyRelu(Value x, double alpha) { return Build(ops::kLeakyRelu, {x}, {kAlpha(alpha)}); }

}  // namespace liteconv
