#include "converter/quantize/fitting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "converter/support/parallel.h"
#include "converter/support/progress.h"
#include "ir/execute/floats.h"
#include "ir/ops/contraction.h"
#include "ir/ops/indexing.h"
#include "ir/ops/quantization.h"
#include "passes/quantize/correlated_rounding.h"
#include "passes/quantize/weights_only.h"

namespace liteconv {
namespace {

// Threads share out a matrix in parts of so many rows. It is fixed, so that no sum depends on them.
constexpr int64_t kRowsAtOnce = 96;

void ForEachPart(int64_t rows, const std::function<void(int64_t first, int64_t count)>& work) {
  ParallelFor((rows + kRowsAtOnce - 1) / kRowsAtOnce, [&](int64_t part) {
    work(part * kRowsAtOnce, std::min(kRowsAtOnce, rows - part * kRowsAtOnce));
  });
}

// Rows from all inputs of a layer, as one matrix. A few tokens are a thousand times larger than the
// others, and are scaled down so that they do not decide alone.
Tensor InputRows(const List<Tensor>& inputs) {
  constexpr int64_t kMostRows = 16384;
  constexpr float kLargestOverMedian = 3;
  const int64_t depth = inputs[0].sizes().back();
  const List<Floats> elements = inputs.Map([](const Tensor& input) { return Floats(input); });
  List<const float*> all;
  for (int64_t i = 0; i < inputs.size(); ++i) {
    for (int64_t at = 0; at < inputs[i].count(); at += depth)
      all.push_back(elements[i].data() + at);
  }
  const int64_t count = std::min(all.size(), kMostRows);
  const auto rows = Range(count).Map([&](int64_t i) { return all[i * all.size() / count]; });
  const List<float> norms = rows.Map([&](const float* row) {
    const float norm = std::sqrt(std::inner_product(row, row + depth, row, 0.F));
    return std::isnan(norm) ? INFINITY : norm;
  });
  List<float> sorted = norms;
  std::ranges::sort(sorted);
  const float largest = count == 0 ? 0 : kLargestOverMedian * sorted[count / 2];
  return NewFloats({count, depth}, [&](float* out) {
    for (int64_t i = 0; i < count; ++i) {
      const float factor = norms[i] > largest ? largest / norms[i] : 1;
      out = std::transform(rows[i], rows[i] + depth, out, [=](float x) { return x * factor; });
    }
  });
}

// X^T X
Tensor ProductsOf(const Tensor& x) {
  constexpr int64_t kTermsAtOnce = 1024;
  const int64_t terms = x.sizes()[0];
  const int64_t depth = x.sizes()[1];
  return NewFloats({depth, depth}, [&](float* out) {
    std::fill_n(out, depth * depth, 0);
    for (int64_t term = 0; term < terms; term += kTermsAtOnce) {
      const int64_t length = std::min(kTermsAtOnce, terms - term);
      const Tensor columns = Aligned(x.Rows(term, length).Transposed({1, 0}));
      const Panels panels(SupportedVectorKernels().front(), columns.Reshaped({1, depth, length}));
      ForEachPart(depth, [&](int64_t first, int64_t count) {
        const Tensor left = columns.Rows(first, count).Reshaped({1, count, length});
        const Floats part(MultiplyBatch(left, panels, {}, {count, depth}));
        float* sums = out + first * depth;
        std::transform(sums, sums + count * depth, part.data(), sums, std::plus());
      });
    }
  });
}

RoundedBlocks RoundWith(const CorrelatedRounding& rounding, const Tensor& weights, int64_t size) {
  const int64_t rows = weights.sizes()[0];
  const int64_t depth = weights.sizes()[1];
  const Tensor matrix = weights.Rows(0, rows);
  std::vector<int8_t> levels(weights.count());
  List<float> scales(weights.count() / size);
  ForEachPart(rows, [&](int64_t first, int64_t count) {
    rounding.Round(matrix.Rows(first, count), size, &levels[first * depth],
                   &scales[first * depth / size]);
  });
  const Tensor spelt_out(DType::kI8, weights.sizes(), Bytes::Own(std::move(levels)));
  return {UnpackedNibbles(PackedNibbles(spelt_out).bytes(), weights.sizes(), NibbleCode::kSigned),
          Tensor::Of(DType::kF16, {rows, depth / size}, scales)};
}

Tensor RealValues(const RoundedBlocks& blocks, int64_t size) {
  const Ints by_block = blocks.scales.sizes() + Ints{size};
  return blocks.levels.ConvertedTo(DType::kF32)
      .Reshaped(by_block)
      .Scaled(blocks.scales.ConvertedTo(DType::kF32).Reshaped(by_block.With(2, 1)));
}

class Fitter {
 public:
  Fitter(const Graph& graph, const Samples& samples, WeightRounder& rounder)
      : order_(graph.InOrder()), rounder_(rounder) {
    for (const Sample& sample : samples) runs_.emplace_back(graph, order_, sample.inputs);
  }

  List<Tensor> Run(const GraphPlan& plan) && {
    const List<Node*> layers = order_.Filter([&](const Node* node) {
      const Tensor* weights =
          node->Is(ops::kFullyConnected) ? node->operand(1).constant() : nullptr;
      return weights != nullptr && plan.PrecisionOf(*node) == Precision::kInt4 &&
             weights->count() >= kFewestQuantized && rounder_.FitsBlocks(*weights);
    });
    Progress progress("fitting the weights", layers.size());
    for (int64_t done = 0, next = 0; done < layers.size(); ++next) {
      const Node& node = *order_[next];
      if (&node != layers[done]) {
        Executor executor;
        RunAll(node, executor.Runner(nullptr, nullptr));
        continue;
      }
      if (!rounder_.IsFitted(*node.operand(1).constant())) Fit(node);
      if (++done < layers.size()) RunRounded(node);
      progress.Advance();
    }
    return std::move(fitted_);
  }

 private:
  void RunAll(const Node& node, const NodeRunner& runner) {
    ParallelFor(runs_.size(), [&](int64_t i) { runs_[i].Run(node, runner); });
  }

  void Fit(const Node& layer) {
    const Value weights = layer.operand(1);
    // The rows of a table are also read as they are, so they must stay nearer to their values.
    const bool is_table = weights.uses().Any([](Use use) { return use.user->Is(ops::kGather); });
    if (input_ != layer.operand(0) || is_table) {
      const Tensor rows =
          InputRows(runs_.Map([&](const Evaluation& run) { return run.OperandsOf(layer)[0]; }));
      // Few rows beside their length show correlations that other inputs do not have.
      const double scarcity = static_cast<double>(rows.sizes()[1]) / (rows.sizes()[0] + 1);
      rounding_.emplace(ProductsOf(rows), (is_table ? 0.1 : 0.01) + 0.1 * scarcity);
      input_ = layer.operand(0);
    }
    fitted_.push_back(*weights.constant());
    rounder_.SetFitted(fitted_.back(),
                       RoundWith(rounding_.value(), fitted_.back(), rounder_.block_size()));
  }

  void RunRounded(const Node& layer) {
    const Tensor& weights = *layer.operand(1).constant();
    const Tensor real = Aligned(RealValues(rounder_.BlocksOf(weights), rounder_.block_size()));
    const Panels panels(SupportedVectorKernels().front(), real.Reshaped(Ints{1} + weights.sizes()));
    RunAll(layer, [&](const Node& /*node*/, const List<Tensor>& operands, const SizeOf& /*size*/) {
      const Tensor& x = operands[0];
      const int64_t depth = x.sizes().back();
      const Ints sizes = x.sizes().With(x.rank() - 1, weights.sizes()[0]);
      if (x.count() == 0) return List<Tensor>{Tensor(DType::kF32, sizes, {})};
      return List<Tensor>{MultiplyBatch(x.Reshaped({1, x.count() / depth, depth}), panels,
                                        operands[2].values<float>(), sizes)};
    });
  }

  List<Node*> order_;
  WeightRounder& rounder_;
  List<Evaluation> runs_;
  // Layers that read one value, as the three of attention do, share what is known of it.
  Value input_;
  std::optional<CorrelatedRounding> rounding_;
  List<Tensor> fitted_;
};

}  // namespace

List<Tensor> FitBlocks(const Graph& graph, const GraphPlan& plan, const Samples& samples,
                       WeightRounder& rounder) {
  // The activations of all of them are in memory at once.
  constexpr int64_t kMostSamples = 128;
  const int64_t count = std::min(samples.size(), kMostSamples);
  if (count == 0) return {};
  const Samples taken =
      Range(count).Map([&](int64_t i) { return samples[i * samples.size() / count]; });
  return Fitter(graph, taken, rounder).Run(plan);
}

}  // namespace liteconv
