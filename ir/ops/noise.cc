#include "ir/ops/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "ir/base/allowance.h"
#include "ir/ops/elementwise.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a FreshNoise sets it.
thread_local std::mt19937_64* fresh_engine = nullptr;

// From [0, 1), and exact in f32. The standard fixes an engine's numbers, but no distribution's.
List<double> DrawUnits(int64_t count) {
  std::mt19937_64 held(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it is meant to repeat.
  std::mt19937_64& engine = fresh_engine != nullptr ? *fresh_engine : held;
  Allowance::SpendOnTable(count);
  List<double> units(count);
  for (double& unit : units) unit = static_cast<double>(engine() >> 40U) * 0x1p-24;
  return units;
}

// By the method of Box and Muller.
List<double> DrawNormals(int64_t count) {
  const List<double> units = DrawUnits(2 * count);
  return Range(count).Map([&](int64_t i) {
    return std::sqrt(-2 * std::log(1 - units[2 * i])) *
           std::cos(2 * std::numbers::pi * units[2 * i + 1]);
  });
}

List<Tensor> DrawClasses(const TensorArgs& args) {
  const List<double> units = DrawUnits(ElementCount(args.sizes));
  Ints classes;
  for (int64_t row = 0; row < args.sizes[0]; ++row) {
    const List<double> logits = args[0].Rows(row, 1).values<double>();
    Require(!logits.empty(), "there are no classes to draw from");
    const double top = std::ranges::max(logits);
    double total = 0;
    const List<double> ends = logits.Map([&](double x) { return total += std::exp(x - top); });
    for (int64_t i = 0; i < args.sizes[1]; ++i) {
      const double point = units[classes.size()] * total;
      classes.push_back(std::upper_bound(ends.begin(), ends.end() - 1, point) - ends.begin());
    }
  }
  return {Tensor::Of(DType::kI32, args.sizes, classes)};
}

Types NoiseOfType(const TypeArgs& args, DType dtype) {
  Require(args[kSeeds].size() == 2, "it takes two seeds");
  return {{dtype, args[kShape]}};
}

OpDefinition Distribution(std::string_view name, List<double> (*draw)(int64_t)) {
  return {.name = name,
          .operands = 0,
          .keys = {&kShape, &kSeeds},
          .traits = kRandom,
          .infer = [](const TypeArgs& args) { return NoiseOfType(args, DType::kF32); },
          .evaluate = [=](const TensorArgs& args) -> List<Tensor> {
            return {Tensor::Of(DType::kF32, args.sizes, draw(ElementCount(args.sizes)))};
          }};
}

}  // namespace

namespace ops {

const Op kRandomUniform(Distribution("random_uniform", DrawUnits));
const Op kRandomNormal(Distribution("random_normal", DrawNormals));

const Op kMultinomial({
    .name = "multinomial",
    .keys = {&kShape, &kSeeds},
    .traits = kRandom,
    .infer =
        [](const TypeArgs& args) {
          Require(args[0].dtype == DType::kF32 && args[0].rank() == 2 && args[kShape].size() == 2 &&
                      MayEqual(args[kShape][0], args[0].shape[0]),
                  "it takes a matrix of f32 logits, and yields as many rows");
          return NoiseOfType(args, DType::kI32);
        },
    .evaluate = DrawClasses,
});

}  // namespace ops

Value Noise(const Op& op, Graph& graph, const Dims& shape, const Ints& seeds) {
  return BuildAll(graph, op, {}, {kShape(shape), kSeeds(seeds)})[0];
}

Value Multinomial(Value logits, Dim draws, const Ints& seeds) {
  return Build(ops::kMultinomial, {Cast(logits, DType::kF32)},
               {kShape({logits.dim(0), draws}), kSeeds(seeds)});
}

List<Node*> RandomNodesOf(const Graph& graph) {
  List<Node*> nodes = graph.InOrder();
  for (const Graph* subgraph : SubgraphsOf(graph)) nodes += subgraph->InOrder();
  return nodes.Filter([](const Node* node) { return node->op().Has(kRandom); });
}

FreshNoise::FreshNoise(int64_t number)
    : engine_(number), outer_(std::exchange(fresh_engine, &engine_)) {}

FreshNoise::~FreshNoise() { fresh_engine = outer_; }

}  // namespace liteconv
