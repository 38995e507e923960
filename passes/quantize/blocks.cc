#include "passes/quantize/blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "ir/base/allowance.h"

namespace liteconv {
namespace {

// From the least normal f16 on, that is 8 significant bits. Below, f16 has fewer.
float StorableScale(float scale) {
  constexpr float kLeast = 0x1p-24F;
  constexpr float kLargest = 0x1.fep15F;
  constexpr uint32_t kHalfOfLastBit = 0x8000;
  constexpr uint32_t kUpperHalf = 0xffff0000;
  const float bounded = scale > kLeast ? (scale < kLargest ? scale : kLargest) : kLeast;
  const auto bits = (std::bit_cast<uint32_t>(bounded) + kHalfOfLastBit) & kUpperHalf;
  const auto shortened = std::bit_cast<float>(bits);
  return shortened < 0x1p-14F ? NearestInteger(shortened / kLeast) * kLeast : shortened;
}

// How much each column's errors count, as far as the weights tell. A column whose weights share a
// large offset, as some of an output layer's do, reads an input that is large too.
List<float> GuessedImportance(const Tensor& matrix) {
  constexpr int64_t kMostRows = 256;
  const int64_t depth = matrix.sizes()[1];
  const int64_t count = std::min(matrix.sizes()[0], kMostRows);
  List<double> sums(depth);
  double squares = 0;
  for (int64_t i = 0; i < count; ++i) {
    double* sum = sums.data();
    for (const double weight : matrix.Rows(i * matrix.sizes()[0] / count, 1).values<float>()) {
      *sum++ += weight;
      squares += weight * weight;
    }
  }
  const double usual = squares * static_cast<double>(count) / static_cast<double>(depth);
  return sums.Map(
      [&](double sum) { return static_cast<float>(usual > 0 ? 1 + 4 * sum * sum / usual : 1); });
}

}  // namespace

BlockScale SearchScale(std::span<const float> block, const float* importance) {
  // The candidates are the lanes of vector code, so each sum keeps its order on any processor.
  constexpr std::array<float, 12> kFactors = {0.78F, 0.82F, 0.85F, 0.88F, 0.905F, 0.93F,
                                              0.95F, 0.97F, 0.99F, 1.01F, 1.04F,  1.08F};
  using Lanes = std::array<float, kFactors.size()>;
  float low = 0;
  float high = 0;
  for (const float weight : block) {
    low = weight < low ? weight : low;
    high = weight > high ? weight : high;
  }
  const float reach = std::max(low / kLowestNibble, high / kHighestNibble);
  Lanes scales{};
  Lanes inverses{};
  Lanes errors{};
  for (size_t k = 0; k < scales.size(); ++k) {
    scales[k] = StorableScale(reach * kFactors[k]);
    inverses[k] = 1 / scales[k];
  }
  for (size_t i = 0; i < block.size(); ++i) {
#pragma clang loop unroll(disable) vectorize_width(4) interleave_count(3)
    for (size_t k = 0; k < scales.size(); ++k) {
      const float miss = block[i] - NearestNibble(block[i] * inverses[k]) * scales[k];
      errors[k] += miss * miss * importance[i];
    }
  }
  const size_t best = std::ranges::min_element(errors) - errors.begin();
  return {scales.at(best), errors.at(best)};
}

RoundedBlocks RoundInBlocks(const Tensor& weights, int64_t size) {
  constexpr int64_t kElementsAtOnce = 1 << 16;
  const int64_t rows = weights.sizes()[0];
  const int64_t depth = weights.sizes()[1];
  Allowance::SpendOnTable(weights.count() - weights.Compact().count());
  // Rows of a view that strides cannot express would each spell out the whole of it.
  const Tensor matrix = weights.Rows(0, rows);
  const List<float> importance = GuessedImportance(matrix);
  List<float> found;
  double error = 0;
  double signal = 0;
  const int64_t step = std::max<int64_t>(kElementsAtOnce / depth, 1);
  for (int64_t row = 0; row < rows; row += step) {
    const List<float> values = matrix.Rows(row, std::min(step, rows - row)).values<float>();
    for (int64_t start = 0; start < values.size(); start += size) {
      const std::span block(values.data() + start, size);
      const BlockScale best = SearchScale(block, &importance[start % depth]);
      found.push_back(best.scale);
      error += best.error;
      float squares = 0;
      const float* share = &importance[start % depth];
      for (const float weight : block) squares += weight * weight * *share++;
      signal += squares;
    }
  }
  const Tensor scales = Tensor::Of(DType::kF16, {rows, depth / size}, found);
  const auto round = [=](int64_t first, int64_t count, std::byte* out) {
    const List<float> values = matrix.Rows(first, count).values<float>();
    const float* weight = values.data();
    auto* level = reinterpret_cast<int8_t*>(out);
    const int64_t length = size;
    for (const float scale : scales.Rows(first, count).values<float>()) {
      const float inverse = 1 / scale;
      for (int64_t i = 0; i < length; ++i) {
        level[i] = static_cast<int8_t>(NearestNibble(weight[i] * inverse));
      }
      weight += length;
      level += length;
    }
  };
  return {Tensor::Computed(DType::kI8, weights.sizes(), round, /*are_nibbles=*/true), scales,
          error == 0 ? 0 : std::sqrt(error / signal)};
}

}  // namespace liteconv
