#include "passes/quantize/ranges.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// Null unless the node is a product with a constant. AsScaling() would add nodes to the graph,
// which other threads are reading.
const Tensor* FactorsOf(const Node& node) {
  const Tensor* factors = node.Is(ops::kMul) ? node.operand(1).constant() : nullptr;
  return factors != nullptr && factors->count() > 0 ? factors : nullptr;
}

// If the value is x in x * logistic(x * c) and nothing else, the least c of any channel. Else 0.
double LeastSwishFactor(Value x) {
  if (x.uses().size() != 2) return 0;
  for (const Use use : x.uses()) {
    const Tensor* factors = FactorsOf(*use.user);
    const Node* gate = factors != nullptr ? OnlyUser(use.user->result()) : use.user;
    const Node* product =
        gate != nullptr && gate->Is(ops::kLogistic) ? OnlyUser(gate->result()) : nullptr;
    if (product == nullptr || !product->Is(ops::kMul) || !product->operands().Contains(x)) continue;
    return factors != nullptr ? std::ranges::min(factors->Compact().values<double>()) : 1;
  }
  return 0;
}

// Outside this range, what reads the value changes by less than a step of its own result.
ValueRange UnsaturatedRange(Value value) {
  if (const double factor = LeastSwishFactor(value); factor > 0) {
    return {-kLogisticReach / factor, INFINITY};
  }
  if (const Node* user = OnlyUser(value)) {
    if (user->Is(ops::kGelu)) return {-3.5, INFINITY};
    if (user->Is(ops::kHardSwish)) return {-3, INFINITY};
    if (user->Is(ops::kLogistic)) return {-kLogisticReach, kLogisticReach};
    if (user->Is(ops::kTanh)) return {-kLogisticReach / 2, kLogisticReach / 2};
  }
  return {-INFINITY, INFINITY};
}

double SquaredErrorOn(const ValueRange& range, const ValueRange& relevant,
                      const std::map<float, double>& histogram) {
  // A large element tends to matter more than its share of the squares, and new samples have
  // larger ones.
  constexpr double kClippingWeight = 4;
  const double rounding = std::pow((range.high - range.low) / UINT8_MAX, 2) / 12;
  double sum = 0;
  for (const auto& [near, count] : histogram) {
    const double value = std::clamp<double>(near, relevant.low, relevant.high);
    const double beyond = value - std::clamp(value, range.low, range.high);
    sum += count * (rounding + kClippingWeight * beyond * beyond);
  }
  return sum;
}

// Draws in one end after the other, down to an eighth.
ValueRange LeastErrorRange(const ValueRange& relevant, const std::map<float, double>& histogram) {
  constexpr int kTrials = 48;
  ValueRange best = relevant;
  double least = SquaredErrorOn(best, relevant, histogram);
  for (double ValueRange::*end : {&ValueRange::high, &ValueRange::low}) {
    for (int i = 1; i <= kTrials && relevant.*end != 0; ++i) {
      ValueRange trial = best;
      trial.*end = relevant.*end * std::exp2(-3.0 * i / kTrials);
      const double error = SquaredErrorOn(trial, relevant, histogram);
      if (error >= least) continue;
      best = trial;
      least = error;
    }
  }
  return best;
}

// Of a small tensor in a few dozen runs, the next run often has a larger element, which then is
// much of its tensor.
bool IsScarce(const ValueStatistics& seen) {
  return seen.runs >= 4 && seen.runs < 100 && seen.elements < 100000;
}

// Further out, unless so many elements lie near the end that it looks like a bound.
double WithHeadroom(double end, const ValueStatistics& seen) {
  constexpr double kHeadroom = 1.25;
  constexpr double kCrowdedShare = 0.03;
  if (end == 0 || seen.histogram.empty()) return end;
  double near_end = 0;
  for (const auto& [near, count] : seen.histogram) near_end += near / end > 0.9 ? count : 0;
  const double crowd = std::max(kCrowdedShare * static_cast<double>(seen.elements), 4.0);
  return near_end < crowd ? end * kHeadroom : end;
}

}  // namespace

ValueRange RangeFor8Bits(Value value, const ValueStatistics& seen, bool clips) {
  ValueRange range{seen.low, seen.high};
  if (IsScarce(seen)) {
    range = {WithHeadroom(range.low, seen), WithHeadroom(range.high, seen)};
    clips = false;
  }
  if (const Node* clamp = value.DefinedBy(ops::kClamp)) {
    range = {std::max(range.low, std::min((*clamp)[kLower], 0.0)),
             std::min(range.high, std::max((*clamp)[kUpper], 0.0))};
  }
  // A layer's kernel saturates at any range. That of a product wraps around far beyond it.
  constexpr double kWidestProduct = 500;
  if (IsLayer(value.node()) ||
      (FactorsOf(value.node()) != nullptr && seen.width() < kWidestProduct)) {
    const ValueRange unsaturated = UnsaturatedRange(value);
    range = {std::max(range.low, unsaturated.low), std::min(range.high, unsaturated.high)};
  }
  const bool is_end = value.DefinedBy(ops::kInput) != nullptr ||
                      value.uses().Any([](Use use) { return use.user->Is(ops::kOutput); });
  return clips && !is_end && !seen.histogram.empty() ? LeastErrorRange(range, seen.histogram)
                                                     : range;
}

}  // namespace liteconv
