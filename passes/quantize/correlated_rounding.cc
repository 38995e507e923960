#include "passes/quantize/correlated_rounding.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "ir/types/axes.h"
#include "passes/quantize/blocks.h"

namespace liteconv {

// With products = U U^T for an upper triangular U, a row's errors e cost |e U|^2. Term j of that
// holds only the errors up to j, and is least if weight j takes over e[i] U[i,j] / U[j,j] of each.
CorrelatedRounding::CorrelatedRounding(const Tensor& products, double damping) {
  const int64_t depth = products.sizes()[0];
  const List<float> elements = products.values<float>();
  const Eigen::Map<const Eigen::MatrixXf> given(elements.data(), depth, depth);
  const float mean = given.diagonal().mean();
  const auto added = static_cast<float>(damping * mean);
  order_ = Range(depth);
  importance_.assign(depth, 1);
  feedback_.assign(depth * depth, 0);
  // Inputs that are all zero or not finite say nothing.
  if (!std::isnormal(added)) return;

  std::ranges::stable_sort(order_, std::greater(), [&](int64_t i) { return given(i, i); });
  // Cholesky's factor is lower triangular, and becomes U if both axes are reversed.
  Eigen::MatrixXf reversed(depth, depth);
  for (int64_t j = 0; j < depth; ++j) {
    for (int64_t i = 0; i < depth; ++i) {
      reversed(i, j) = given(order_[depth - 1 - i], order_[depth - 1 - j]) + (i == j ? added : 0);
    }
  }
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(reversed).info() != Eigen::Success) return;
  for (int64_t j = 0; j < depth; ++j) {
    const float pivot = reversed(depth - 1 - j, depth - 1 - j);
    importance_[order_[j]] = pivot * pivot / mean;
    for (int64_t i = 0; i < j; ++i) {
      feedback_[j * depth + i] = reversed(depth - 1 - i, depth - 1 - j) / pivot;
    }
  }
}

void CorrelatedRounding::Round(const Tensor& rows, int64_t block_size, int8_t* levels,
                               float* scales) const {
  // The errors before a band of columns reach it in one matrix product.
  constexpr int64_t kBand = 32;
  const int64_t count = rows.sizes()[0];
  const int64_t depth = order_.size();
  const List<float> weights = rows.values<float>();
  for (int64_t start = 0; start < weights.size(); start += block_size) {
    const std::span block(&weights[start], block_size);
    scales[start / block_size] = SearchScale(block, &importance_[start % depth]).scale;
  }
  const Eigen::Map<const Eigen::MatrixXf> feedback(feedback_.data(), depth, depth);
  Eigen::MatrixXf errors(count, depth);
  for (int64_t first = 0; first < depth; first += kBand) {
    Eigen::MatrixXf owed = errors.leftCols(first) * feedback.block(0, first, first, kBand);
    for (int64_t j = first; j < first + kBand; ++j) {
      auto own = owed.col(j - first);
      for (int64_t i = first; i < j; ++i) own += errors.col(i) * feedback(i, j);
      for (int64_t row = 0; row < count; ++row) {
        const int64_t at = row * depth + order_[j];
        const float scale = scales[at / block_size];
        const float level = NearestNibble((weights[at] + own(row)) / scale);
        levels[at] = static_cast<int8_t>(level);
        errors(row, j) = weights[at] - level * scale;
      }
    }
  }
}

}  // namespace liteconv
