#include "converter/check/hard_inputs.h"

#include <cmath>
#include <random>

#include "ir/evaluate/evaluator.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// A few roundings to f32.
constexpr double kNoise = 0x1p-22;
// How many times the effect of that noise an output may be off.
constexpr double kNoiseMargin = 30;
// In one run the noise of two operands may cancel.
constexpr uint64_t kNoisyRuns = 8;

Tensor Mapped(const Tensor& tensor, const std::function<double(double)>& function) {
  return Tensor::Of(tensor.dtype(), tensor.sizes(), tensor.values<double>().Map(function));
}

// Zeros and ones, for poles and logarithms, among magnitudes from 1e-16 to 1e4.
Tensor OverManyOrders(const Tensor& tame, std::mt19937_64& engine) {
  return Mapped(tame, [&](double x) {
    const uint64_t choice = engine() % 40;
    if (choice < 20) return x * std::pow(10.0, static_cast<double>(choice) - 15) / 2;
    return choice < 30 ? 0 : choice < 36 ? 1.0 : -1.0;
  });
}

Tensor WithExtremes(const Tensor& tame, std::mt19937_64& engine) {
  const double lowest = Lowest(tame.dtype());
  const List<double> choices = {lowest, Highest(tame.dtype()), std::max(lowest, -1.0), 1, 3};
  return Mapped(tame,
                [&](double) { return choices[static_cast<int64_t>(engine() % choices.size())]; });
}

// What the model expects of an input that it standardizes: its mean, give or take its deviation.
std::optional<Tensor> NearItsMean(Value input, const Tensor& tame) {
  constexpr double kDefaultDeviation = 0.1;
  const Node* shift = OnlyUser(input);
  if (shift == nullptr || !(shift->Is(ops::kSub) || shift->Is(ops::kAdd))) return std::nullopt;
  const Value mean = shift->operand(shift->operand(0) == input ? 1 : 0);
  if (mean.constant() == nullptr || input.dtype() != DType::kF32 ||
      !BroadcastsInto(mean.shape(), input.shape())) {
    return std::nullopt;
  }
  Graph scratch("");
  const auto copy = [&](Value constant) { return Constant(scratch, *constant.constant()); };
  const Node* next = OnlyUser(shift->result());
  const std::optional<Scaling> scaling = next != nullptr ? AsScaling(*next) : std::nullopt;
  const Value spread = scaling ? Constant(scratch, tame) / copy(scaling->factor)
                               : Constant(scratch, tame) * kDefaultDeviation;
  const Value constant = copy(mean);
  const Tensor* near = (shift->Is(ops::kSub) ? spread + constant : spread - constant).constant();
  return near != nullptr ? std::optional(*near) : std::nullopt;
}

// The outputs if every op that rounds does so badly. A sum of products also rounds its terms, and a
// subnormal number has few digits.
List<Tensor> EvaluateWithNoise(const Graph& graph, const List<Tensor>& inputs, uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto disturbed = [&](double x) {
    const double share = static_cast<double>(engine() % 5) / 2 - 1;
    return x == 0 || !std::isfinite(x) ? x : x + share * std::max(kNoise * std::abs(x), 0x1p-149);
  };
  const auto disturb = [&](const Node& node, List<Tensor> operands, const SizeOf& size_of) {
    for (int64_t i = 0; i < operands.size() && !node.op().Has(kMovesData); ++i) {
      const Value operand = node.operand(i);
      const bool is_exact =
          operand.DefinedBy(ops::kInput) != nullptr && (node.Is(ops::kAdd) || node.Is(ops::kSub));
      if (is_exact || operand.constant() != nullptr || !IsFloat(operand.dtype())) continue;
      operands[i] = Mapped(operands[i], disturbed);
    }
    return node.op().Evaluate(operands, node.attrs().Substitute(size_of), size_of);
  };
  return Evaluate(graph, inputs, nullptr, disturb);
}

// Empty if the source does not take the inputs, or gives nothing finite.
std::optional<Reference> Record(const Graph& graph, const List<Tensor>& inputs) {
  try {
    Reference reference = RecordReference(graph, {inputs});
    // This refuses an output without a finite element.
    reference.DifferenceOf(reference.outputs);
    return reference;
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

// `size_of` has the size for each free one. Empty if that changes nothing.
List<Tensor> Resized(const Graph& graph, const List<Tensor>& tame,
                     const std::function<int64_t(Dim, int64_t)>& size_of) {
  bool differs = false;
  const List<Tensor> inputs = Range(tame.size()).Map([&](int64_t i) {
    const Dims& shape = graph.inputs()[i]->shape();
    const Ints sizes = Range(shape.size()).Map([&](int64_t axis) {
      return shape[axis].is_static() ? shape[axis].size()
                                     : size_of(shape[axis], tame[i].sizes()[axis]);
    });
    differs |= sizes != tame[i].sizes();
    return RandomTensor(tame[i].dtype(), sizes, i);
  });
  return differs ? inputs : List<Tensor>();
}

}  // namespace

List<HardRun> RecordHardRuns(const Graph& graph, const List<Tensor>& tame) {
  List<HardRun> runs;
  const auto add = [&](const char* description, const List<Tensor>& inputs) {
    if (inputs.empty()) return;
    if (std::optional<Reference> reference = Record(graph, inputs)) {
      runs.push_back({description, std::move(*reference)});
    }
  };
  // `harden` leaves an input that it does not apply to.
  const auto add_values =
      [&](const char* description,
          const std::function<std::optional<Tensor>(Value, const Tensor&)>& harden) {
        bool differs = false;
        const List<Tensor> inputs = Range(tame.size()).Map([&](int64_t i) {
          const std::optional<Tensor> hard = harden(graph.inputs()[i]->result(), tame[i]);
          differs |= hard.has_value();
          return hard.value_or(tame[i]);
        });
        if (differs) add(description, inputs);
      };
  // An extreme number of steps or of elements would take the evaluator very long.
  const bool values_decide_work = !graph.sizes().empty() || !SubgraphsOf(graph).empty();
  std::mt19937_64 engine(1);  // NOLINT(cert-msc51-cpp): every run has to judge alike.
  if (!values_decide_work) {
    add_values("on values over twenty orders of magnitude", [&](Value, const Tensor& x) {
      return x.dtype() == DType::kF32 ? std::optional(OverManyOrders(x, engine)) : std::nullopt;
    });
    add_values("on the lowest and highest integers", [&](Value, const Tensor& x) {
      return IsInteger(x.dtype()) ? std::optional(WithExtremes(x, engine)) : std::nullopt;
    });
  }
  add_values("on values near the mean that the model subtracts", NearItsMean);
  add("with other free sizes",
      Resized(graph, tame, [](Dim, int64_t size) { return size / 2 + 2; }));
  add("with free sizes of 1", Resized(graph, tame, [](Dim, int64_t) { return 1; }));
  add("with free sizes of 0",
      Resized(graph, tame, [](Dim free, int64_t size) { return free.lowest() == 0 ? 0 : size; }));
  return runs;
}

std::optional<Reference> AllowingForRounding(const Graph& graph, Reference reference) {
  for (uint64_t seed = 0; seed < kNoisyRuns; ++seed) {
    const List<Tensor> noisy = EvaluateWithNoise(graph, reference.inputs[0], seed);
    for (int64_t k = 0; k < noisy.size(); ++k) {
      const double error = RelativeError(noisy[k], reference.outputs[0][k]);
      if (!std::isfinite(error) || (error > 0 && !IsFloat(noisy[k].dtype()))) return std::nullopt;
      double& fraction = reference.tolerances[k].fraction;
      fraction = std::max(fraction, kNoiseMargin * error);
    }
  }
  return reference;
}

}  // namespace liteconv
