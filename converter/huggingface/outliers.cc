#include "converter/huggingface/outliers.h"

#include <array>
#include <cmath>

#include "converter/support/parallel.h"
#include "ir/evaluate/evaluator.h"
#include "ir/ops/contraction.h"

namespace liteconv::huggingface {
namespace {

// The weights are read a few rows at a time, and the tokens are the lanes of vector code.
Tensor DenseOfFewRows(const Tensor& x, const Tensor& weights, const Tensor& bias) {
  constexpr int64_t kUnitsAtOnce = 64;
  const int64_t units = weights.sizes()[0];
  const int64_t depth = weights.sizes()[1];
  const List<float> columns = x.Reshaped({kProbeLength, depth}).Transposed({1, 0}).values<float>();
  List<float> results = bias.Reshaped({units, 1}).Broadcast({units, kProbeLength}).values<float>();
  ParallelFor((units + kUnitsAtOnce - 1) / kUnitsAtOnce, [&](int64_t part) {
    const int64_t first = part * kUnitsAtOnce;
    const List<float> rows =
        weights.Rows(first, std::min(kUnitsAtOnce, units - first)).values<float>();
    float* out = &results[first * kProbeLength];
    for (const float* row = rows.data(); row < rows.data() + rows.size(); row += depth) {
      std::array<float, kProbeLength> sums{};
      for (int64_t i = 0; i < depth; ++i) {
        const float* column = columns.data() + i * kProbeLength;
        for (int64_t token = 0; token < kProbeLength; ++token)
          sums[token] += row[i] * column[token];
      }
      for (const float sum : sums) *out++ += sum;
    }
  });
  return Tensor::Of(DType::kF32, {units, 1, kProbeLength}, results).Transposed({1, 2, 0});
}

// About the root of each channel's size beside the usual one. The first token is unlike all others.
Tensor FactorsOf(const Tensor& activations) {
  const int64_t width = activations.sizes().back();
  const List<double> values = activations.values<double>();
  List<double> shares(width);
  for (int64_t token = 1; token < kProbeLength; ++token) {
    const List<double> squares =
        values.Sub(token * width, (token + 1) * width).Map([](double x) { return x * x; });
    double sum = 0;
    for (const double square : squares) sum += square;
    if (!std::isnormal(sum)) continue;
    for (int64_t i = 0; i < width; ++i) {
      shares[i] += squares[i] / sum * static_cast<double>(width) / (kProbeLength - 1);
    }
  }
  return Tensor::Of(DType::kF32, {width}, shares.Map([](double share) {
    return std::sqrt(std::sqrt((2 * share + 1) / 3));
  }));
}

}  // namespace

std::map<std::string, Tensor> FactorsForOutliers(const Graph& probe, const Tensor& table) {
  // Common words come early in a vocabulary, after the special tokens and the single bytes.
  constexpr int64_t kFirstToken = 1000;
  constexpr int64_t kStep = 97;
  List<float> rows;
  for (int64_t i = 0; i < kProbeLength; ++i) {
    rows += table.Rows((kFirstToken + kStep * i) % table.sizes()[0], 1).values<float>();
  }
  const auto run = [](const Node& node, const List<Tensor>& operands, const SizeOf& size_of) {
    if (!node.Is(ops::kFullyConnected)) return node.op().Evaluate(operands, node.attrs(), size_of);
    return List<Tensor>{DenseOfFewRows(operands[0], operands[1], operands[2])};
  };
  const List<Tensor> outputs = Evaluate(
      probe, {Tensor::Of(DType::kF32, {1, kProbeLength, table.sizes()[1]}, rows)}, nullptr, run);
  std::map<std::string, Tensor> factors;
  for (int64_t i = 0; i < outputs.size(); ++i) {
    factors.emplace(probe.outputs()[i]->name(), FactorsOf(outputs[i]));
  }
  return factors;
}

}  // namespace liteconv::huggingface
