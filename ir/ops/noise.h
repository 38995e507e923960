// Random numbers, which the runtime draws anew in each call.
#pragma once

#include <random>

#include "ir/build.h"

namespace liteconv {

// Two numbers. With zeros, the runtime picks others each time that it loads the model.
inline constexpr Key<Ints> kSeeds{"seeds"};

namespace ops {
// f32 of `shape`: from [0, 1), and with mean 0 and deviation 1.
extern const Op kRandomUniform, kRandomNormal;
// For f32 logits [rows, classes], the i32 classes `shape`: rows, and draws from each.
extern const Op kMultinomial;
}  // namespace ops

// One of the first two ops.
Value Noise(const Op& op, Graph& graph, const Dims& shape, const Ints& seeds);
Value Multinomial(Value logits, Dim draws, const Ints& seeds);

// The nodes that draw, those of subgraphs included.
List<Node*> RandomNodesOf(const Graph& graph);

// Evaluating holds the noise equal: each node gives the start of one fixed sequence, so that two
// forms of a model can be compared. While a FreshNoise lives, the nodes that its thread evaluates
// draw one after another from the sequence `number` instead.
class FreshNoise {
 public:
  explicit FreshNoise(int64_t number);
  FreshNoise(const FreshNoise&) = delete;
  FreshNoise& operator=(const FreshNoise&) = delete;
  ~FreshNoise();

 private:
  std::mt19937_64 engine_;
  std::mt19937_64* outer_;
};

}  // namespace liteconv
