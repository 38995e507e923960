// What a graph computes before it is quantized in place, to compare with afterwards.
#pragma once

#include "converter/quantize/calibration.h"

namespace liteconv {

class FloatReference {
 public:
  FloatReference(const Graph& graph, const Samples& samples);

  // The error of each output, and the layers that cause most of it.
  std::string DescribeError() const;

 private:
  // The outputs' squared relative error on the first sample, with only these layers quantized.
  double ErrorOfOnly(const List<std::string>& layers) const;
  List<std::string> WorstLayers() const;

  const Graph& graph_;
  Samples samples_;
  Samples outputs_;
  // Each node's constant operands, by position.
  absl::flat_hash_map<std::pair<const Node*, int64_t>, Tensor> constants_;
};

}  // namespace liteconv
