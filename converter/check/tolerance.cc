#include "converter/check/tolerance.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "absl/strings/str_format.h"
#include "converter/quantize/output_parts.h"
#include "ir/ops/quantization.h"

namespace liteconv {
namespace {

// Each integer kernel may round the other way, and later layers carry that along.
constexpr double kSteps = 8;
// For a float output that is computed from 8-bit activations: as many steps of its own range.
constexpr double kFractionAfterIntegers = kSteps / 128;

bool Rounds(const Node& node) {
  return node.Is(ops::kFakeQuant) || node.Is(ops::kQuantize) ||
         (node.Is(ops::kDequantize) && !IsQuantizedConstant(node.result()));
}

Tolerance ToleranceOf(Value output) {
  while (output.node().op().Has(kMovesData)) output = output.node().operand(0);
  const Node& node = output.node();
  if (node.Is(ops::kQuantize)) return {.step = 1};
  const Tensor* scale = Rounds(node) ? node.operand(1).constant() : nullptr;
  if (scale == nullptr || scale->count() == 0) return {.fraction = kFractionAfterIntegers};
  return {.step = std::ranges::max(scale->values<double>())};
}

struct Errors {
  int64_t compared = 0, unequal = 0;
  double largest = 0, magnitude = 0, noise = 0, signal = 0;

  void Add(double got, double wanted) {
    ++compared;
    // Kernels clamp infinities to the largest float.
    const auto clamped = [](double x) { return std::clamp<double>(x, -FLT_MAX, FLT_MAX); };
    if (std::isfinite(wanted)) {
      magnitude = std::max(magnitude, std::abs(wanted));
      signal += wanted * wanted;
    }
    if (clamped(got) == clamped(wanted) || (std::isnan(got) && std::isnan(wanted))) return;
    const double error = std::isnan(got - wanted) ? INFINITY : std::abs(got - wanted);
    ++unequal;
    largest = std::max(largest, error);
    noise += error * error;
  }
};

Errors ErrorsIn(const OutputPart& part, const List<Tensor>& actual, const List<Tensor>& expected,
                bool finite_only) {
  Errors errors;
  for (int64_t sample = 0; sample < expected.size(); ++sample) {
    const List<double> got = part.Of(actual[sample]).values<double>();
    const List<double> wanted = part.Of(expected[sample]).values<double>();
    for (int64_t i = 0; i < got.size(); ++i) {
      if (!finite_only || std::isfinite(wanted[i])) errors.Add(got[i], wanted[i]);
    }
  }
  return errors;
}

Difference Judge(const Errors& errors, DType dtype, const Tolerance& tolerance) {
  if (!IsFloat(dtype) && tolerance.step == 0) {
    // Quantization may tip an argmax or a comparison.
    const double share = std::max(tolerance.rms, tolerance.fraction - Tolerance().fraction);
    const int64_t allowed = std::min(static_cast<int64_t>(std::ceil(share * errors.compared)),
                                     std::max<int64_t>(errors.compared - 1, 0));
    return {errors.unequal <= allowed,
            Cat(errors.unequal, " of ", errors.compared, " values differ (", allowed, " allowed)")};
  }
  if (tolerance.rms > 0) {
    const double rms = errors.noise == 0 ? 0 : std::sqrt(errors.noise / errors.signal);
    return {rms <= tolerance.rms,
            absl::StrFormat("off by %.3g%% RMS (%g%% allowed)", 100 * rms, 100 * tolerance.rms)};
  }
  const double allowed = std::max(tolerance.fraction * errors.magnitude, kSteps * tolerance.step);
  const std::string steps = tolerance.step > 0 ? Cat(", ", kSteps, " quantization steps") : "";
  return {errors.largest <= allowed,
          absl::StrFormat("off by at most %.3g (%.3g allowed%s)", errors.largest, allowed, steps)};
}

}  // namespace

Tolerance Tolerance::Or(const Tolerance& other) const {
  return {std::max(fraction, other.fraction), std::max(step, other.step), std::max(rms, other.rms)};
}

bool IsOrRuns(const Node& node, bool (*holds)(const Node&)) {
  const auto has = [&](const Graph* graph) {
    return graph->InOrder().Any([&](const Node* inner) { return holds(*inner); });
  };
  return holds(node) || node.attrs().subgraphs().Any([&](const Subgraph& subgraph) {
    return WithSubgraphs(*subgraph).Any(has);
  });
}

List<Tolerance> TolerancesOf(const Graph& graph) {
  List<char> follows_rounding(graph.id_limit(), 0);
  for (const Node* node : graph.InOrder()) {
    const bool follows = IsOrRuns(*node, Rounds) || node->operands().Any([&](Value operand) {
      return follows_rounding[operand.node().id()] != 0;
    });
    follows_rounding[node->id()] = follows ? 1 : 0;
  }
  return graph.outputs().Map([&](const Node* output) {
    return follows_rounding[output->id()] != 0 ? ToleranceOf(output->operand(0)) : Tolerance();
  });
}

Difference Compare(const List<Tensor>& actual, const List<Tensor>& expected,
                   const Tolerance& tolerance, bool finite_only) {
  for (int64_t sample = 0; sample < expected.size(); ++sample) {
    if (actual[sample].type() != expected[sample].type())
      return {false, Cat(actual[sample].type(), " instead of ", expected[sample].type())};
  }
  const Errors whole = ErrorsIn({}, actual, expected, finite_only);
  Require(whole.compared > 0 || expected.All([](const Tensor& each) { return each.count() == 0; }),
          "the source gives no finite value on seeded inputs",
          Advice("use check ", Option::kExpect, " with real ones"));
  Difference difference = Judge(whole, expected[0].dtype(), tolerance);
  const List<OutputPart> parts = PartsOf(expected);
  if (!difference.is_tolerable || parts.size() == 1) return difference;
  for (const OutputPart& part : parts) {
    const Errors errors = ErrorsIn(part, actual, expected, finite_only);
    // A narrow part may be the difference of wide values, and carry their rounding.
    constexpr double kRoundingOfWhole = 1e-5;
    if (errors.largest <= kRoundingOfWhole * whole.magnitude) continue;
    const Difference own = Judge(errors, expected[0].dtype(), tolerance);
    if (!own.is_tolerable) return {false, Cat(own.text, part.Label())};
  }
  return difference;
}

}  // namespace liteconv
