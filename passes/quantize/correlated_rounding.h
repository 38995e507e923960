// Rounds a dense layer to 4 bits so that its outputs change least, given how its inputs correlate.
// The weights of a row are rounded one after another, and each makes up for the errors before it.
// This is the method of GPTQ (Frantar et al., 2022).
#pragma once

#include "ir/constants/tensor.h"

namespace liteconv {

class CorrelatedRounding {
 public:
  // `products` is X^T X, for a matrix X of inputs. `damping` times the mean of its diagonal is
  // added to that, which draws the result towards plain rounding.
  CorrelatedRounding(const Tensor& products, double damping);

  // Writes the levels of some rows of weights, and a scale for each block. Any thread may call it.
  void Round(const Tensor& rows, int64_t block_size, int8_t* levels, float* scales) const;

 private:
  // The columns, from that of the largest inputs on. Those have the most others to make up for
  // them.
  Ints order_;
  // How much a squared error counts in each column.
  List<float> importance_;
  // By columns in that order: the share of each earlier column's error that it takes over.
  List<float> feedback_;
};

}  // namespace liteconv
