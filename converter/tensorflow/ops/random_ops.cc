// Random numbers. An op that takes its seed as an operand is only left without one, by effects.cc,
// if the model makes a new seed for each call.
#include <cmath>
#include <numbers>

#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/sorting.h"
#include "ir/builders/special_functions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/noise.h"
#include "ir/ops/sizes.h"

namespace liteconv::tensorflow {
namespace {

class Generator {
 public:
  explicit Generator(Operation& op) : op_(op), seeds_{op.Int("seed", 0), op.Int("seed2", 0)} {}

  Value Uniform() const { return AsWanted(Draw(ops::kRandomUniform)); }
  Value Normal() const { return AsWanted(Draw(ops::kRandomNormal)); }

  // Within two deviations.
  Value TruncatedNormal() const {
    const double inside = std::erf(std::numbers::sqrt2);
    return AsWanted(NormalQuantile(Draw(ops::kRandomUniform) * inside + (1 - inside) / 2));
  }

  // A float has 23 random bits, of which some are needed to keep the integers equally likely.
  Value Integers() const {
    constexpr double kMostIntegers = 1 << 20;
    const Value count = op_[2] - op_[1];
    Require(SplatOf(count).value_or(0) <= kMostIntegers, "it draws from over ", kMostIntegers,
            " integers");
    const Value drawn = Cast(Draw(ops::kRandomUniform) * Cast(count, DType::kF32), count.dtype());
    return Min(drawn, count - 1) + op_[1];
  }

  Value Classes() const {
    return Cast(Multinomial(op_[0], AsSizes(op_[1])[0], seeds_),
                op_.ElementType("output_dtype", DType::kI64));
  }

  Value Shuffled() const {
    if (op_[0].rank() == 0) return op_[0];
    const Value keys = Noise(ops::kRandomUniform, op_.graph(), {op_[0].dim(0)}, seeds_);
    return Gather(op_[0], SortingOrder({keys}), 0);
  }

 private:
  Value Draw(const Op& distribution) const {
    return Noise(distribution, op_.graph(), AsSizes(op_[0]), seeds_);
  }
  Value AsWanted(Value x) const { return Cast(x, op_.ElementType("dtype", DType::kF32)); }

  Operation& op_;
  Ints seeds_;
};

// `operands` are as many as it takes besides a seed.
OpRow RandomRow(std::string_view name, Value (Generator::*draw)() const, int64_t operands) {
  const auto translate = [=](Operation& op) {
    Require(op.operands().size() == operands, kSeedAdvice);
    return (Generator(op).*draw)();
  };
  return {name, translate, name.starts_with("Stateless") ? "with a new seed for each call" : ""};
}

}  // namespace

List<OpRow> RandomOps() {
  return {
      RandomRow("RandomUniform", &Generator::Uniform, 1),
      RandomRow("RandomStandardNormal", &Generator::Normal, 1),
      RandomRow("TruncatedNormal", &Generator::TruncatedNormal, 1),
      RandomRow("RandomUniformInt", &Generator::Integers, 3),
      RandomRow("Multinomial", &Generator::Classes, 2),
      RandomRow("RandomShuffle", &Generator::Shuffled, 1),
      RandomRow("StatelessRandomUniform", &Generator::Uniform, 1),
      RandomRow("StatelessRandomUniformV2", &Generator::Uniform, 1),
      RandomRow("StatelessRandomNormal", &Generator::Normal, 1),
      RandomRow("StatelessRandomNormalV2", &Generator::Normal, 1),
      RandomRow("StatelessTruncatedNormal", &Generator::TruncatedNormal, 1),
      RandomRow("StatelessTruncatedNormalV2", &Generator::TruncatedNormal, 1),
      RandomRow("StatelessRandomUniformInt", &Generator::Integers, 3),
      RandomRow("StatelessRandomUniformIntV2", &Generator::Integers, 3),
      RandomRow("StatelessMultinomial", &Generator::Classes, 2),
      RandomRow("StatelessShuffle", &Generator::Shuffled, 1),
  };
}

}  // namespace liteconv::tensorflow
