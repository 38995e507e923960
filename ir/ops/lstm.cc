#include "ir/ops/lstm.h"

#include <cmath>

#include "ir/ops/matrix.h"

namespace liteconv {
namespace {

constexpr int64_t kGates = 4;

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

Types InferLstm(const TypeArgs& args) {
  Require(args[0].rank() == 3 && args[2].rank() == 2, "lstm takes a sequence of matrices");
  const Dims& x = args[0].shape;
  const Dim units = args[2].shape[1];
  const Dims state = {x[args[kTimeMajor] ? 1 : 0], units};
  const List<Dims> shapes = {
      x, {units * kGates, x[2]}, {units * kGates, units}, {units * kGates}, state, state};
  for (int64_t i = 0; i < shapes.size(); ++i) {
    const Type expected{DType::kF32, shapes[i]};
    Require(AreCompatible(args[i], expected), "operand ", i, " is ", args[i], ", not ", expected);
  }
  return {{DType::kF32, x.With(2, units)}};
}

List<Tensor> EvaluateLstm(const TensorArgs& args) {
  const Ints perm = args[kTimeMajor] ? Ints{0, 1, 2} : Ints{1, 0, 2};
  const Ints sizes = args.sizes.Pick(perm);
  const int64_t batch = sizes[1];
  const int64_t units = sizes[2];
  const int64_t width = args[0].sizes()[2];
  const int64_t gates = kGates * units;
  const List<float> x = args[0].Transposed(perm).values<float>();
  const List<float> weights = args[1].values<float>();
  const List<float> recurrent = args[2].values<float>();
  const List<float> bias = args[3].Broadcast({batch, gates}).values<float>();
  List<float> hidden = args[4].values<float>();
  List<float> cell = args[5].values<float>();
  List<float> steps;
  for (int64_t step = 0; step < sizes[0]; ++step) {
    List<float> z = bias;
    const MatrixView<float> sums{z.data(), batch, gates, gates};
    AddProduct({x.data() + step * batch * width, batch, width, width},
               {weights.data(), gates, width, width}, sums);
    AddProduct({hidden.data(), batch, units, units}, {recurrent.data(), gates, units, units}, sums);
    for (int64_t i = 0; i < cell.size(); ++i) {
      // C libraries differ in a function's last digit, which rounding from a double removes.
      const auto gate = [&](int64_t which) -> double {
        return z[i / units * gates + which * units + i % units];
      };
      const double kept = Logistic(gate(1)) * cell[i] + Logistic(gate(0)) * std::tanh(gate(2));
      cell[i] = static_cast<float>(kept);
      hidden[i] = static_cast<float>(Logistic(gate(3)) * std::tanh(kept));
    }
    steps.insert(steps.end(), hidden.begin(), hidden.end());
  }
  return {Tensor::Of(DType::kF32, sizes, steps).Transposed(perm)};
}

}  // namespace

const Op ops::kLstm({
    .name = "lstm",
    .operands = 6,
    .keys = {&kTimeMajor},
    .infer = InferLstm,
    .evaluate = EvaluateLstm,
});

}  // namespace liteconv
