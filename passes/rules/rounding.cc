#include "passes/rules/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// The relative error of one rounding to f32.
constexpr double kRounding = 0x1p-24;
constexpr double kMostErrorOfExact = 0x1p-20;
constexpr double kMostErrorOfRounded = 0x1p-16;
constexpr int kMostOpsFollowed = 6;

bool IsPowerOfTwo(double factor) {
  int exponent = 0;
  return std::abs(std::frexp(factor, &exponent)) == 0.5;
}

// Whether a difference from `x` may have more digits than `x` itself. That is so unless `x` comes
// out of arithmetic that rounds it, or out of whole numbers.
bool MayBeExact(Value x) {
  for (int step = 0; step < kMostOpsFollowed; ++step) {
    const Node& node = x.node();
    const std::optional<Scaling> scaling = AsScaling(node);
    if (scaling && AllElements(scaling->factor, IsPowerOfTwo)) {
      x = scaling->x;
    } else if (node.op().Has(kMovesData) || node.Is(ops::kClamp) ||
               (node.Is(ops::kCast) && IsFloat(node.operand(0).dtype()))) {
      x = node.operand(0);
    } else {
      return node.Is(ops::kInput) || node.Is(ops::kSelect);
    }
  }
  return true;
}

bool RoundsToWhole(const Node& node) {
  return node.Is(ops::kFloor) || node.Is(ops::kCeil) || node.Is(ops::kRound) ||
         node.Is(ops::kFloorDiv) || node.Is(ops::kFloorMod) ||
         (node.Is(ops::kCast) && IsInteger(node.type().dtype));
}

// The search is bounded, so that the time stays linear in a graph of any shape.
bool LeadsToWhole(Value value) {
  constexpr int64_t kMostUsesSeen = 64;
  Values reached = {value};
  int64_t seen = 0;
  for (int64_t i = 0; i < reached.size(); ++i) {
    const Value next = reached[i];
    if (!IsFloat(next.dtype())) continue;
    for (const Use use : next.uses()) {
      const Node& user = *use.user;
      if (RoundsToWhole(user)) return true;
      if (++seen == kMostUsesSeen) return false;
      const bool passes_on = user.op().Has(kElementwise) || user.op().Has(kMovesData);
      if (passes_on && !reached.Contains(user.result())) reached.push_back(user.result());
    }
  }
  return false;
}

struct Moments {
  double sum = 0, squares = 0;
};

// Separate sums, so that the compiler may use vectors.
void AddProducts(const float* a, const float* b, int64_t count, Moments& moments) {
  constexpr int64_t kLanes = 8;
  std::array<float, kLanes> sums{};
  std::array<float, kLanes> squares{};
  const auto add = [&](int64_t i, int64_t lane) {
    const float product = a[i] * b[i];
    sums[lane] += product;
    squares[lane] += product * product;
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) add(i + lane, lane);
  }
  for (; i < count; ++i) add(i, 0);
  moments.sum += std::accumulate(sums.begin(), sums.end(), 0.0);
  moments.squares += std::accumulate(squares.begin(), squares.end(), 0.0);
}

}  // namespace

double LargestMagnitude(Value constant) {
  if (constant.constant() == nullptr) return INFINITY;
  double largest = 0;
  for (const double element : constant.constant()->Compact().values<double>()) {
    largest = std::max(largest, std::isnan(element) ? INFINITY : std::abs(element));
  }
  return largest;
}

bool SumKeeps(Value earlier, Value addend) {
  const double allowed = kMostErrorOfRounded * LargestMagnitude(addend);
  if (kRounding * LargestMagnitude(earlier) <= allowed / 2) return true;
  const Tensor a = earlier.constant()->Compact();
  const Tensor b = addend.constant()->Compact();
  const Ints sizes = Sizes(BroadcastShapes(a.type().shape, b.type().shape));
  const List<double> firsts = a.Broadcast(sizes).values<double>();
  const List<double> seconds = b.Broadcast(sizes).values<double>();
  for (int64_t i = 0; i < firsts.size(); ++i) {
    const double kept = static_cast<float>(firsts[i] + seconds[i]) - firsts[i];
    if (std::abs(kept - seconds[i]) > allowed) return false;
  }
  return true;
}

double GainAfter(Value value) {
  double gain = 1;
  for (int step = 0; step < kMostOpsFollowed && value.HasOneUse(); ++step) {
    const Node& user = *value.uses()[0].user;
    if (user.result_count() != 1) break;
    if (const std::optional<Scaling> scaling = AsScaling(user)) {
      gain *= LargestMagnitude(scaling->factor);
    } else if (!AsShift(user) && !user.Is(ops::kClamp) && !user.op().Has(kMovesData)) {
      break;
    }
    value = user.result();
  }
  return std::max(gain, 1.0);
}

bool MayCancelLate(double terms, Value x) {
  return kRounding * terms <= (MayBeExact(x) ? kMostErrorOfExact : kMostErrorOfRounded);
}

std::function<Rewrite(const Node&)> UnlessRoundedToWhole(Rewrite (*apply)(const Node&)) {
  return [apply](const Node& node) {
    Rewrite rewrite = apply(node);
    if (rewrite.declined() || !LeadsToWhole(node.result())) return rewrite;
    return Decline("the result is rounded to a whole number, which its last digit may decide");
  };
}

AddendTerms TermsOf(const Tensor& weights, const Tensor& addend) {
  constexpr int64_t kOutputsAtOnce = 64;
  if (weights.count() == 0) return {List<double>(weights.sizes()[0], 0)};
  const List<float> shifts = addend.values<float>();
  const Ints& sizes = weights.sizes();
  const int64_t inputs = sizes.back();
  const int64_t per_output = weights.count() / sizes[0];
  const int64_t outputs_per_group = sizes[0] / (shifts.size() / inputs);
  // A view that cannot be sliced as it is would be spelt out for each block.
  const Tensor whole = weights.Sliced(Ints(sizes.size(), 0), sizes, Ints(sizes.size(), 1));
  AddendTerms terms;
  for (int64_t first = 0; first < sizes[0]; first += kOutputsAtOnce) {
    const int64_t count = std::min(kOutputsAtOnce, sizes[0] - first);
    const List<float> block = whole
                                  .Sliced(Ints(sizes.size(), 0).With(0, first),
                                          sizes.With(0, count), Ints(sizes.size(), 1))
                                  .values<float>();
    for (int64_t output = 0; output < count; ++output) {
      const float* group = &shifts[(first + output) / outputs_per_group * inputs];
      Moments moments;
      for (int64_t tap = 0; tap < per_output; tap += inputs) {
        AddProducts(&block[output * per_output + tap], group, inputs, moments);
      }
      terms.sums.push_back(moments.sum);
      terms.largest = std::max(terms.largest,
                               std::isnan(moments.squares) ? INFINITY : std::sqrt(moments.squares));
    }
  }
  return terms;
}

}  // namespace liteconv
