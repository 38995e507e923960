// Builds the graphs of a decoder. All of them have the same views of the weights.
#pragma once

#include "converter/huggingface/architecture.h"
#include "converter/huggingface/safetensors.h"
#include "ir/graph.h"

namespace liteconv::huggingface {

class Decoder {
 public:
  Decoder(Architecture architecture, Weights weights, int64_t context);

  const Architecture& architecture() const { return model_; }
  int64_t context() const { return context_; }

  // Makes the graphs that are built from now on fitter for integer weights. They compute the same.
  void BalanceOutliers();

  // The signatures that LiteRT-LM calls. Both add their tokens to the caches, and the second also
  // predicts the next one.
  std::unique_ptr<Graph> Prefill(int64_t length);
  std::unique_ptr<Graph> Decode();
  // From the first tokens of a text to the logits at each, without a cache.
  std::unique_ptr<Graph> Scorer(int64_t length);

 private:
  class Builder;

  // By position, a row of cosines and then sines.
  Tensor TableOf(const Rotary& rotary) const;

  Architecture model_;
  Weights weights_;
  int64_t context_;
  Tensor table_, local_table_;
  // By normalization: the factors that go from its weights into those of the layers after it.
  std::map<std::string, Tensor> moved_factors_;
  // The matrix of the last layer.
  std::string head_;
};

}  // namespace liteconv::huggingface
