// Ops on f32 tensors that are not empty, done a row of consecutive elements at a time.
#pragma once

#include "ir/constants/tensor.h"
#include "ir/execute/vector_kernels.h"

namespace liteconv {

// The operands broadcast to `sizes`.
Tensor CombineElements(const VectorKernels& kernels, BinaryFunction function, const Tensor& a,
                       const Tensor& b, const Ints& sizes);

// Reduces the axes from `begin` to before `end`. The result has `sizes`.
Tensor SumAxes(const VectorKernels& kernels, const Tensor& x, int64_t begin, int64_t end,
               const Ints& sizes, bool averages);

Tensor SoftmaxOfRows(const VectorKernels& kernels, const Tensor& x);

// Rounds each run of `length` elements to 256 levels that span it and zero, as a runtime does with
// the input of a hybrid kernel.
Tensor RoundRunsToBytes(const VectorKernels& kernels, const Tensor& x, int64_t length);

}  // namespace liteconv
