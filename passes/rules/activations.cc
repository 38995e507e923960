// Recognises activations that frameworks spell out. Scalar factors and addends are read as affine
// maps, so that no rule has to list the ways to associate them.
#include <cmath>
#include <numbers>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "passes/match.h"
#include "passes/rules/erfc.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

double SnappedToOne(double factor) { return IsClose(factor, 1) ? 1 : factor; }

Affine Then(const Affine& inner, double scale, double offset) {
  return {inner.base, inner.scale * scale, inner.offset * scale + offset};
}

// An activation is u * gate(u). This is height * gate(argument), for a gate that rises from 0 to 1.
struct Gate {
  Affine argument;
  double height;
  const Op* activation;
  Attrs attrs;
};

std::optional<Gate> AsHardGate(const Affine& outer) {
  const Node* clamp = outer.base.DefinedBy(ops::kClamp);
  if (clamp == nullptr) return std::nullopt;
  const double lower = (*clamp)[kLower];
  const double width = (*clamp)[kUpper] - lower;
  if (!std::isfinite(width) || width <= 0 || !IsClose(outer.scale * lower, -outer.offset)) {
    return std::nullopt;
  }
  return Gate{Then(AsAffine(clamp->operand(0)), 6 / width, -6 * lower / width - 3),
              outer.scale * width, &ops::kHardSwish};
}

// Both functions are odd, so 1 - f(y) is 1 + f(-y).
std::optional<Gate> AsGaussianGate(const Affine& outer, Value x) {
  const Node& node = outer.base.node();
  // erfc(y) is 1 + erf(-y). Only as a gate is the accuracy of its tail of no account.
  if (const Value y = outer.offset == 0 ? ErfcArgument(outer.base) : Value()) {
    return Gate{Then(AsAffine(y), -std::numbers::sqrt2, 0),
                2 * outer.scale,
                &ops::kGelu,
                {kApproximate(false)}};
  }
  if (!IsClose(std::abs(outer.scale), std::abs(outer.offset))) return std::nullopt;
  const double sign = outer.scale * outer.offset > 0 ? 1 : -1;
  if (node.Is(ops::kErf)) {
    return Gate{Then(AsAffine(node.operand(0)), sign * std::numbers::sqrt2, 0),
                2 * outer.offset,
                &ops::kGelu,
                {kApproximate(false)}};
  }
  const auto cubic = node.Is(ops::kTanh) ? AsCubic(node.operand(0), x) : std::nullopt;
  if (!cubic || (*cubic)[0] != 0 || (*cubic)[2] != 0) return std::nullopt;
  const double k = (*cubic)[1] / std::sqrt(2 / std::numbers::pi);
  if (!IsClose((*cubic)[3], (*cubic)[1] * 0.044715 * k * k)) return std::nullopt;
  return Gate{Then(AsAffine(x), sign * k, 0), 2 * outer.offset, &ops::kGelu, {kApproximate(true)}};
}

// x * relu6(x + 3) / 6 -> hard_swish(x);  x * (1 + erf(x / sqrt(2))) / 2 -> gelu(x)
Rewrite RecogniseGated(const Node& mul, bool hard) {
  for (const int64_t i : {0, 1}) {
    const Affine x = AsScaled(mul.operand(i));
    const Affine outer = AsAffine(mul.operand(1 - i));
    const std::optional<Gate> gate = hard ? AsHardGate(outer) : AsGaussianGate(outer, x.base);
    const Affine line = AsAffine(x.base);
    if (!gate || gate->argument.base != line.base || x.base.shape() != mul.shape()) continue;
    // The gate's argument has to be a multiple of the other factor. The 3 gives a scale to zero.
    const double k = gate->argument.scale / line.scale;
    if (!IsModerateFactor(k) || k == 0 ||
        !IsClose(gate->argument.offset + 3, k * line.offset + 3)) {
      continue;
    }
    const double inner = SnappedToOne(k);
    return Build(*gate->activation, {x.base * inner}, gate->attrs) *
           SnappedToOne(x.scale * gate->height / inner);
  }
  return Decline("no operand gates the other");
}

// 1 / (1 + exp(-x)) -> logistic(x);  y / (1 + exp(-x)) -> y * logistic(x)
Rewrite RecogniseLogistic(const Node& div) {
  const std::optional<double> numerator = SplatOf(div.operand(0));
  const Affine denominator = AsAffine(div.operand(1));
  const Node* exp = denominator.base.DefinedBy(ops::kExp);
  if (exp == nullptr || denominator.scale != denominator.offset || exp->shape() != div.shape()) {
    return Decline("the divisor is not 1 + exp");
  }
  const Affine x = AsScaled(exp->operand(0));
  const Value gate = Logistic(x.base * -x.scale);
  return numerator ? gate * (*numerator / denominator.scale)
                   : div.operand(0) * gate / denominator.scale;
}

// `slope` times x below zero, and x above.
Rewrite Leaky(Value x, Value slope) {
  const std::optional<double> alpha = SplatOf(slope);
  if (alpha && !std::isfinite(*alpha)) return Decline("the slope is not finite");
  if (alpha == 0) return Relu(x);
  return alpha ? LeakyRelu(x, *alpha) : Build(ops::kPrelu, {x, slope});
}

// max(x, a * x) -> leaky_relu(x)
Rewrite RecogniseLeakyMaximum(const Node& max) {
  for (const int64_t i : {0, 1}) {
    const std::optional<Scaling> scaled = AsScaling(max.operand(1 - i).node());
    if (scaled && scaled->x == max.operand(i) &&
        AllElements(scaled->factor, [](double alpha) { return alpha <= 1; })) {
      return Leaky(scaled->x, scaled->factor);
    }
  }
  return Decline("no operand is the other times a slope of 1 or less");
}

// select(0 < x, x, a * x) -> leaky_relu(x)
Rewrite RecogniseLeakySelect(const Node& select) {
  const Node& test = select.operand(0).node();
  if (!test.Is(ops::kLess) && !test.Is(ops::kLessEqual)) return Decline("not a comparison");
  const bool tests_positive = SplatOf(test.operand(0)) == 0;
  const Value x = test.operand(tests_positive ? 1 : 0);
  if ((!tests_positive && SplatOf(test.operand(1)) != 0) || x.type() != select.type() ||
      select.operand(tests_positive ? 1 : 2) != x) {
    return Decline("it does not pass a positive value through");
  }
  const Value negative = select.operand(tests_positive ? 2 : 1);
  const std::optional<Scaling> scaled = AsScaling(negative.node());
  if (!scaled || scaled->x != x) return Decline("a negative value is not scaled");
  return Leaky(x, scaled->factor);
}

// The multiple of min(x, 0) that `value` is.
std::optional<double> NegativePartOf(Value value, Value x) {
  const Node* clamp = value.DefinedBy(ops::kClamp);
  if (clamp == nullptr) return std::nullopt;
  if (clamp->operand(0) == x && (*clamp)[kLower] == -INFINITY && (*clamp)[kUpper] == 0) return 1;
  const Affine inner = AsScaled(clamp->operand(0));
  const Affine own = AsScaled(x);
  const double ratio = inner.scale / own.scale;
  if (IsRelu(*clamp) && inner.base == own.base && ratio < 0) return ratio;
  return std::nullopt;
}

// relu(x) - a * relu(-x) -> prelu(x, a)
Rewrite RecognisePrelu(const Node& node) {
  for (int64_t i = 0; i < (node.Is(ops::kAdd) ? 2 : 1); ++i) {
    const Node& positive = node.operand(i).node();
    if (!IsRelu(positive)) continue;
    const std::optional<Scaling> scaled = AsScaling(node.operand(1 - i).node());
    const auto multiple = scaled ? NegativePartOf(scaled->x, positive.operand(0)) : std::nullopt;
    if (!scaled || !multiple) continue;
    return Leaky(positive.operand(0),
                 scaled->factor * (node.Is(ops::kAdd) ? *multiple : -*multiple));
  }
  return Decline("not a ReLU beside a scaled negative part");
}

// prelu(x, scalar) -> leaky_relu(x)
Rewrite UniformPrelu(const Node& prelu) {
  const Value x = prelu.operand(0);
  if (!SplatOf(prelu.operand(1)) || x.shape() != prelu.shape()) return Decline("the slope varies");
  return Leaky(x, prelu.operand(1));
}

}  // namespace

Rules ActivationRules() {
  return {
      {"recognise-hard-swish", {&ops::kMul}, [](const Node& n) { return RecogniseGated(n, true); }},
      {"recognise-gelu", {&ops::kMul}, [](const Node& n) { return RecogniseGated(n, false); }},
      {"recognise-logistic", {&ops::kDiv}, RecogniseLogistic},
      {"recognise-leaky-maximum", {&ops::kMax}, RecogniseLeakyMaximum},
      {"recognise-leaky-select", {&ops::kSelect}, RecogniseLeakySelect},
      {"recognise-prelu", {&ops::kAdd, &ops::kSub}, RecognisePrelu},
      {"uniform-prelu", {&ops::kPrelu}, UniformPrelu},
  };
}

}  // namespace liteconv
