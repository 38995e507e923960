// Random numbers. A seed makes them repeat, but not equal those of another runtime.
#include <bit>
#include <cmath>

#include "converter/onnx/ops/op_table.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/noise.h"

namespace liteconv::onnx {
namespace {

Ints SeedsFor(Operation& op) {
  const auto seed = static_cast<float>(op.Float("seed", NAN));
  return std::isnan(seed) ? Ints{0, 0} : Ints{std::bit_cast<uint32_t>(seed), 1};
}

Value UniformNoise(Operation& op, const Dims& shape) {
  const double low = op.Float("low", 0);
  return Noise(ops::kRandomUniform, op.graph(), shape, SeedsFor(op)) * (op.Float("high", 1) - low) +
         low;
}

Value NormalNoise(Operation& op, const Dims& shape) {
  return Noise(ops::kRandomNormal, op.graph(), shape, SeedsFor(op)) * op.Float("scale", 1) +
         op.Float("mean", 0);
}

Translation OfGivenShape(Value (*draw)(Operation&, const Dims&)) {
  return [=](Operation& op) {
    return Cast(draw(op, ToDims(op.IntList("shape"))), op.ElementType("dtype", DType::kF32));
  };
}

Translation LikeOperand(Value (*draw)(Operation&, const Dims&)) {
  return [=](Operation& op) {
    return Cast(draw(op, op[0].shape()), op.ElementType("dtype", op[0].dtype()));
  };
}

Value CoinFlips(Operation& op, const Dims& shape) {
  return Less(Noise(ops::kRandomUniform, op.graph(), shape, SeedsFor(op)),
              Cast(op[0], DType::kF32));
}

Value SampleClasses(Operation& op) {
  return Cast(Multinomial(op[0], op.Int("sample_size", 1), SeedsFor(op)),
              op.ElementType("dtype", DType::kI32));
}

}  // namespace

List<OpRow> RandomOps() {
  return {
      {"RandomUniform", OfGivenShape(UniformNoise)},
      {"RandomUniformLike", LikeOperand(UniformNoise)},
      {"RandomNormal", OfGivenShape(NormalNoise)},
      {"RandomNormalLike", LikeOperand(NormalNoise)},
      {"Bernoulli", LikeOperand(CoinFlips)},
      {"Multinomial", SampleClasses},
  };
}

}  // namespace liteconv::onnx
