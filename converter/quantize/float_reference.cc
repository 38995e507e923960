#include "converter/quantize/float_reference.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/elementwise.h"
#include "ir/ops/reduction.h"
#include "ir/state.h"
#include "ir/types/axes.h"
#include "passes/kernels/integer_forms.h"

namespace liteconv {
namespace {

List<Tensor> Column(const Answers& answers, int64_t output) {
  return answers.Map([&](const List<Tensor>& run) { return run[output]; });
}

// The variance at each of `period` positions over all its repetitions, averaged. Infinities and NaN
// are left out.
double VarianceWithPeriod(const List<Tensor>& runs, int64_t period) {
  List<double> counts(period);
  List<double> means(period);
  double squares = 0;
  double freedom = 0;
  for (const Tensor& run : runs) {
    int64_t i = 0;
    for (const double value : run.values<double>()) {
      const int64_t at = i++ % period;
      if (!std::isfinite(value)) continue;
      const double deviation = value - means[at];
      freedom += counts[at] > 0 ? 1 : 0;
      means[at] += deviation / ++counts[at];
      squares += deviation * (value - means[at]);
    }
  }
  return freedom > 0 ? squares / freedom : 0;
}

// About each element's own mean. Where the runs differ in shape or not at all, about each channel's
// mean, or else about that of all elements, or else about zero.
double VariationOf(const List<Tensor>& runs) {
  const Ints& sizes = runs[0].sizes();
  Ints periods;
  if (runs.All([&](const Tensor& run) { return run.sizes() == sizes; })) {
    periods.push_back(runs[0].count());
  }
  if (!sizes.empty() && runs.All([&](const Tensor& x) { return x.sizes().back() == sizes.back(); }))
    periods.push_back(sizes.back());
  for (const int64_t period : periods + Ints{1}) {
    const double variance = period > 0 ? VarianceWithPeriod(runs, period) : 0;
    if (variance > 0) return variance;
  }
  const double only = runs[0].Splat().value_or(0);
  return std::isfinite(only) ? only * only : 0;
}

// Scores of classes come from a last layer or a softmax, along the last axis.
bool Classifies(Value output) {
  if (output.rank() < 1 || output.rank() > 3 || output.dim(-1).lowest() < 2) return false;
  const Dim classes = output.dim(-1);
  while (output.node().op().Has(kMovesData) && output.node().operands().size() == 1) {
    output = output.node().operand(0);
  }
  const Node& node = output.node();
  return output.rank() > 0 && output.dim(-1) == classes &&
         (IsLayer(node) || node.Is(ops::kSoftmax) || node.Is(ops::kLogSoftmax));
}

std::optional<double> TopAgreement(const List<Tensor>& actual, const List<Tensor>& exact) {
  const auto best_of = [](const Tensor& scores) {
    return ops::kArgMax.Evaluate({scores}, {kAxis(scores.rank() - 1), kDType(DType::kI32)})[0]
        .values<int64_t>();
  };
  double same = 0;
  double all = 0;
  for (int64_t run = 0; run < exact.size(); ++run) {
    if (actual[run].sizes() != exact[run].sizes()) return std::nullopt;
    const Ints got = best_of(actual[run]);
    const Ints wanted = best_of(exact[run]);
    for (int64_t i = 0; i < got.size(); ++i, ++all) same += got[i] == wanted[i] ? 1 : 0;
  }
  return all > 0 ? std::optional(same / all) : std::nullopt;
}

double MeanDivergence(const List<Tensor>& actual, const List<Tensor>& exact) {
  const auto log_sum_exp = [](const List<float>& logits) {
    const float top = std::ranges::max(logits);
    double sum = 0;
    for (const float logit : logits) sum += std::exp(logit - top);
    return top + static_cast<float>(std::log(sum));
  };
  double sum = 0;
  double count = 0;
  for (int64_t run = 0; run < exact.size(); ++run) {
    const int64_t classes = exact[run].sizes().back();
    const Ints matrix = {exact[run].count() / classes, classes};
    for (int64_t row = 0; row < matrix[0]; ++row, ++count) {
      const List<float> p = exact[run].Reshaped(matrix).Rows(row, 1).values<float>();
      const List<float> q = actual[run].Reshaped(matrix).Rows(row, 1).values<float>();
      const float p_norm = log_sum_exp(p);
      const float q_norm = log_sum_exp(q);
      for (int64_t i = 0; i < classes; ++i) {
        sum += std::exp(p[i] - p_norm) * ((p[i] - p_norm) - (q[i] - q_norm));
      }
    }
  }
  return std::max(sum / count, 0.0);
}

double Ratio(double error, double variation) { return error == 0 ? 0 : error / variation; }

}  // namespace

double FloatReference::Part::MeanSquaredError(const List<Tensor>& actual,
                                              const List<Tensor>& exact) const {
  double sum = 0;
  double count = 0;
  for (int64_t run = 0; run < exact.size(); ++run) {
    // Rounding can change a size that depends on values.
    const auto has_part = [&](const Tensor& x) {
      return channels.channels.empty() || channels.channels.back() < x.sizes()[channels.axis];
    };
    if (!has_part(exact[run])) continue;
    List<double> wanted = channels.Of(exact[run]).values<double>();
    List<double> got =
        has_part(actual[run]) ? channels.Of(actual[run]).values<double>() : List<double>();
    got.resize(std::max(got.size(), wanted.size()));
    wanted.resize(got.size());
    const bool is_float = IsFloat(exact[run].dtype());
    for (int64_t i = 0; i < got.size(); ++i) {
      if (!std::isfinite(wanted[i])) continue;
      const double error = is_float ? got[i] - wanted[i] : got[i] == wanted[i] ? 0 : 1;
      sum += std::isnan(error) ? INFINITY : error * error;
      ++count;
    }
  }
  return Ratio(sum, count);
}

FloatReference::FloatReference(const Graph& graph, Answers answers, bool is_held_out,
                               bool scores_tokens)
    : answers_(std::move(answers)), is_held_out_(is_held_out), scores_tokens_(scores_tokens) {
  for (int64_t k = 0; k < graph.outputs().size(); ++k) {
    const Value output = graph.outputs()[k]->operand(0);
    names_.push_back(graph.outputs()[k]->name());
    if (!IsState(*graph.outputs()[k])) reported_.push_back(k);
    const List<Tensor> runs = Column(answers_, k);
    const List<OutputPart> parts = scores_tokens ? List<OutputPart>(1) : PartsOf(runs);
    classifies_.push_back(parts.size() == 1 && Classifies(output) ? 1 : 0);
    for (const OutputPart& part : parts) {
      const auto pick = [&](const Tensor& run) { return part.Of(run); };
      parts_.push_back({k, part, IsFloat(output.dtype()) ? VariationOf(runs.Map(pick)) : 1});
    }
  }
}

QuantizationError FloatReference::ErrorOf(const Answers& actual) const {
  List<OutputError> errors = names_.Map([](const std::string& name) { return OutputError{name}; });
  for (const Part& part : parts_) {
    const List<Tensor> got = Column(actual, part.output);
    const List<Tensor> wanted = Column(answers_, part.output);
    const double ratio = Ratio(part.MeanSquaredError(got, wanted), part.variation);
    const double figure = IsFloat(wanted[0].dtype()) ? std::sqrt(ratio) : ratio;
    OutputError& error = errors[part.output];
    if (classifies_[part.output] != 0) error.top_agreement = TopAgreement(got, wanted);
    if (scores_tokens_) error.divergence = MeanDivergence(got, wanted);
    if (figure <= error.relative_rms) continue;
    error.relative_rms = figure;
    error.part = part.channels.Label();
  }
  errors = errors.Pick(reported_);
  std::ranges::stable_sort(errors, std::greater(), &OutputError::relative_rms);
  return {errors, answers_.size(), is_held_out_,
          parts_.All([](const Part& part) { return part.variation == 0; })};
}

double FloatReference::SquaredErrorOf(const List<Tensor>& actual, const List<Tensor>& exact) const {
  // Finite, so that the errors of several layers can be added and compared.
  constexpr double kLargest = 1e6;
  double sum = 0;
  for (const Part& part : parts_) {
    const double error = part.MeanSquaredError({actual[part.output]}, {exact[part.output]});
    sum += std::min(Ratio(error, part.variation), kLargest);
  }
  return sum;
}

}  // namespace liteconv
