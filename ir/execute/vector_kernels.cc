#include "ir/execute/vector_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

// Besides the baseline, which is NEON on arm64, that leaves AVX2 and AVX-512.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ir/execute/vector_kernels.cc"
#include <hwy/foreach_target.h>
// These come after it, since they are read again for each instruction set.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace liteconv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
using Vector = hn::Vec<decltype(kTag)>;
constexpr int64_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Vector All(float value) { return hn::Set(kTag, value); }
HWY_INLINE Vector At(const float* from) { return hn::LoadU(kTag, from); }

// A vector of the `count` floats that are left, if those are fewer than its lanes.
HWY_INLINE Vector FirstAt(const float* from, int64_t count) {
  if (count >= kLanes) return At(from);
  std::array<float, kLanes> lanes{};
  std::copy_n(from, count, lanes.data());
  return At(lanes.data());
}

HWY_INLINE void StoreFirst(Vector values, float* to, int64_t count) {
  if (count >= kLanes) return hn::StoreU(values, kTag, to);
  std::array<float, kLanes> lanes{};
  hn::StoreU(values, kTag, lanes.data());
  if (count > 0) std::copy_n(lanes.data(), count, to);
}

// One row of a tile of the product. Six of them and the panel's row fill AVX2's 16 registers.
struct TileRow {
  Vector left, right;

  HWY_INLINE void Add(float factor, Vector panel_left, Vector panel_right) {
    left = hn::MulAdd(All(factor), panel_left, left);
    right = hn::MulAdd(All(factor), panel_right, right);
  }
  HWY_INLINE void Store(float* to, int64_t columns) const {
    StoreFirst(left, to, columns);
    if (columns > kLanes) StoreFirst(right, to + kLanes, columns - kLanes);
  }
};

template <size_t... kRow>
HWY_INLINE void MultiplyTile(const ScatteredRows& rows, const float* panel, const float* bias,
                             float* out, int64_t out_step, int64_t columns,
                             std::index_sequence<kRow...> /*tile*/) {
  // A tile that reaches past the last row computes that row again.
  const std::array at = {std::min<int64_t>(kRow, rows.count - 1)...};
  std::array sums = {TileRow{At(bias + 0 * kRow), At(bias + kLanes)}...};
  for (int64_t tap = 0; tap < rows.taps; ++tap) {
    const std::array parts = {rows.parts[at[kRow] * rows.taps + tap]...};
    for (int64_t k = 0, depth = rows.depth; k < depth; ++k, panel += 2 * kLanes) {
      const Vector left = At(panel);
      const Vector right = At(panel + kLanes);
      (sums[kRow].Add(parts[kRow][k], left, right), ...);
    }
  }
  (sums[kRow].Store(out + at[kRow] * out_step, columns), ...);
}

void Multiply(const ScatteredRows& rows, const float* panel, const float* bias, float* out,
              int64_t out_step, int64_t columns) {
  constexpr int64_t kTileRows = 6;
  for (int64_t row = 0; row < rows.count; row += kTileRows) {
    const ScatteredRows rest{rows.parts + row * rows.taps, rows.count - row, rows.taps, rows.depth};
    float* to = out + row * out_step;
    if (rest.count > 2) {
      MultiplyTile(rest, panel, bias, to, out_step, columns, std::make_index_sequence<kTileRows>());
    } else {
      MultiplyTile(rest, panel, bias, to, out_step, columns, std::make_index_sequence<2>());
    }
  }
}

void Widen(const int8_t* levels, const float* scales, int64_t depth, float* panel) {
  const hn::Rebind<int8_t, decltype(kTag)> bytes;
  const hn::Rebind<int32_t, decltype(kTag)> integers;
  for (int64_t i = 0; i < depth * 2 * kLanes; i += kLanes) {
    const Vector level = hn::ConvertTo(kTag, hn::PromoteTo(integers, hn::LoadU(bytes, levels + i)));
    hn::StoreU(level * At(scales + i % (2 * kLanes)), kTag, panel + i);
  }
}

void Depthwise(const ScatteredRows& rows, const float* weights, const float* bias, float* out) {
  const auto [all_parts, count, taps, depth] = rows;
  for (int64_t row = 0; row < count; ++row, out += depth) {
    const float* const* parts = all_parts + row * taps;
    int64_t c = 0;
    // Two sums at a time, so that neither waits for its last product.
    for (; c + 2 * kLanes <= depth; c += 2 * kLanes) {
      TileRow sum{At(bias + c), At(bias + c + kLanes)};
      for (int64_t tap = 0; tap < taps; ++tap) {
        const float* weight = weights + tap * depth + c;
        sum.left = hn::MulAdd(At(parts[tap] + c), At(weight), sum.left);
        sum.right = hn::MulAdd(At(parts[tap] + c + kLanes), At(weight + kLanes), sum.right);
      }
      sum.Store(out + c, 2 * kLanes);
    }
    for (; c < depth; c += kLanes) {
      Vector sum = FirstAt(bias + c, depth - c);
      for (int64_t tap = 0; tap < taps; ++tap) {
        sum = hn::MulAdd(FirstAt(parts[tap] + c, depth - c),
                         FirstAt(weights + tap * depth + c, depth - c), sum);
      }
      StoreFirst(sum, out + c, depth - c);
    }
  }
}

// These keep a NaN in `x`, which the processors' own minimum and maximum do not agree on.
HWY_INLINE Vector AtLeast(Vector x, Vector bound) { return hn::IfThenElse(x < bound, bound, x); }
HWY_INLINE Vector AtMost(Vector x, Vector bound) { return hn::IfThenElse(bound < x, bound, x); }

// 2^n * exp(rest), by Taylor's series for the small rest. Results below 3e-38 are zero.
HWY_INLINE Vector Exp(Vector x) {
  constexpr float kLn2High = 0.693359375F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  // A sum with this has no bits left for a fraction, and n - 1 in the lowest as a float's exponent.
  constexpr float kRounder = 0x1.8p23F + 126;
  const Vector bounded = AtMost(x, All(89));
  const Vector shifted = hn::MulAdd(bounded, All(std::numbers::log2e_v<float>), All(kRounder));
  const Vector n = shifted - All(kRounder);
  const Vector rest = hn::NegMulAdd(n, All(kLn2Low), hn::NegMulAdd(n, All(kLn2High), bounded));
  Vector twice = All(2.0F / 720);
  for (const float coefficient : {2.0F / 120, 2.0F / 24, 2.0F / 6, 1.0F, 2.0F, 2.0F}) {
    twice = hn::MulAdd(twice, rest, All(coefficient));
  }
  const hn::RebindToUnsigned<decltype(kTag)> bits;
  const Vector half_power = hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(bits, shifted)));
  return hn::IfThenZeroElse(x < All(-86.5F), twice * half_power);
}

HWY_INLINE Vector Logistic(Vector x) { return All(1) / (All(1) + Exp(hn::Neg(x))); }

// erfc(|x|) to within 2e-7, by formula 7.1.26 of Abramowitz and Stegun.
HWY_INLINE Vector ErfcOfMagnitude(Vector x) {
  const Vector t = All(1) / hn::MulAdd(hn::Abs(x), All(0.3275911F), All(1));
  Vector sum = All(1.061405429F);
  for (const float coefficient : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    sum = hn::MulAdd(sum, t, All(coefficient));
  }
  return sum * t * Exp(hn::Neg(x * x));
}

HWY_INLINE Vector Gelu(Vector x) {
  const Vector tail = All(0.5F) * ErfcOfMagnitude(x * All(1 / std::numbers::sqrt2_v<float>));
  return x * hn::IfThenElse(x < All(0), tail, All(1) - tail);
}

HWY_INLINE Vector TanhGelu(Vector x) {
  const Vector cubic = hn::MulAdd(All(0.044715F) * x, x * x, x);
  return x * Logistic(cubic * All(2 * std::sqrt(2 / std::numbers::pi_v<float>)));
}

HWY_INLINE Vector Tanh(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kTag, hn::IfThenZeroElse(hn::IsNaN(x), x)));
}

HWY_INLINE Vector Erf(Vector x) { return hn::CopySign(All(1) - ErfcOfMagnitude(x), x); }
HWY_INLINE Vector HardSwish(Vector x) {
  return x * AtMost(AtLeast(x + All(3), All(0)), All(6)) / All(6);
}

template <typename Function>
void Map(const float* x, int64_t count, float* out, const Function& function) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) hn::StoreU(function(At(x + i)), kTag, out + i);
  if (i < count) StoreFirst(function(FirstAt(x + i, count - i)), out + i, count - i);
}

template <Vector (*kFunction)(Vector)>
void MapWith(const float* x, int64_t count, float* out) {
  Map(x, count, out, [](Vector each) HWY_ATTR { return kFunction(each); });
}

void Unary(UnaryFunction function, const float* x, int64_t count, float* out) {
  // In the order of UnaryFunction.
  constexpr std::array kMaps = {MapWith<Exp>,  MapWith<Logistic>, MapWith<Tanh>,     MapWith<Erf>,
                                MapWith<Gelu>, MapWith<TanhGelu>, MapWith<HardSwish>};
  kMaps.at(static_cast<size_t>(function))(x, count, out);
}

HWY_INLINE Vector Plus(Vector a, Vector b) { return a + b; }
HWY_INLINE Vector Minus(Vector a, Vector b) { return a - b; }
HWY_INLINE Vector Times(Vector a, Vector b) { return a * b; }
HWY_INLINE Vector Over(Vector a, Vector b) { return a / b; }
HWY_INLINE Vector SquaredDifference(Vector a, Vector b) { return (a - b) * (a - b); }

template <Vector (*kFunction)(Vector, Vector)>
void Combine(FloatRun a, FloatRun b, int64_t count, float* out) {
  const Vector first_a = All(*a.first);
  const Vector first_b = All(*b.first);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(
        kFunction(a.repeats ? first_a : At(a.first + i), b.repeats ? first_b : At(b.first + i)),
        kTag, out + i);
  }
  if (i == count) return;
  StoreFirst(kFunction(a.repeats ? first_a : FirstAt(a.first + i, count - i),
                       b.repeats ? first_b : FirstAt(b.first + i, count - i)),
             out + i, count - i);
}

void Binary(BinaryFunction function, FloatRun a, FloatRun b, int64_t count, float* out) {
  // In the order of BinaryFunction.
  constexpr std::array kCombinations = {Combine<Plus>,
                                        Combine<Minus>,
                                        Combine<Times>,
                                        Combine<Over>,
                                        Combine<AtLeast>,
                                        Combine<AtMost>,
                                        Combine<SquaredDifference>};
  kCombinations.at(static_cast<size_t>(function))(a, b, count, out);
}

void Clamp(const float* x, int64_t count, float lower, float upper, float* out) {
  Map(x, count, out,
      [=](Vector each) HWY_ATTR { return AtMost(AtLeast(each, All(lower)), All(upper)); });
}

void Round(const float* x, int64_t count, Steps steps, float* out) {
  Map(x, count, out, [=](Vector each) HWY_ATTR {
    const Vector level = hn::Round(each / All(steps.step));
    return AtMost(AtLeast(level, All(steps.lowest)), All(steps.highest)) * All(steps.step);
  });
}

float Sum(const float* x, int64_t count) {
  Vector sum = All(0);
  for (int64_t i = 0; i < count; i += kLanes) sum = sum + FirstAt(x + i, count - i);
  return hn::GetLane(hn::SumOfLanes(kTag, sum));
}

void Span(const float* x, int64_t count, float& low, float& high) {
  Vector lows = All(low);
  Vector highs = All(high);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    lows = hn::Min(lows, At(x + i));
    highs = hn::Max(highs, At(x + i));
  }
  low = hn::GetLane(hn::MinOfLanes(kTag, lows));
  high = hn::GetLane(hn::MaxOfLanes(kTag, highs));
  for (; i < count; ++i) {
    low = std::min(low, x[i]);
    high = std::max(high, x[i]);
  }
}

constexpr VectorKernels kKernels = {2 * kLanes, Multiply, Widen, Depthwise, Unary,
                                    Binary,     Clamp,    Round, Sum,       Span};

}  // namespace
}  // namespace liteconv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace liteconv {

// Highway's own dispatch is in a library that Debian has only in shared form.
const std::vector<VectorKernels>& SupportedVectorKernels() {
  static const std::vector<VectorKernels> supported = [] {
    std::vector<VectorKernels> found;
#if HWY_TARGETS & HWY_AVX3
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
      found.push_back(N_AVX3::kKernels);
    }
#endif
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
      found.push_back(N_AVX2::kKernels);
    }
#endif
    found.push_back(HWY_STATIC_DISPATCH(kKernels));
    return found;
  }();
  return supported;
}

}  // namespace liteconv
#endif
