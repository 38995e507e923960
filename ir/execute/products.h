// Matrix products, convolutions and pools of f32 tensors that are not empty, in vector code.
#pragma once

#include "ir/execute/vector_kernels.h"
#include "ir/ops/window.h"

namespace liteconv {

// The right operands of a batch of products, in the panels that the kernel reads.
class Panels {
 public:
  // `matrices` is [batch, columns, depth]. It is f32, or i8 with a scale for each column.
  Panels(const VectorKernels& kernels, const Tensor& matrices, List<float> scales = {});

  int64_t columns() const { return columns_; }
  // Writes rows * matrix + bias to rows that start `out_step` apart. `bias` is empty for none.
  void Multiply(const ScatteredRows& rows, int64_t matrix, List<float> bias, float* out,
                int64_t out_step) const;

 private:
  const VectorKernels& kernels_;
  int64_t columns_, depth_, panel_count_;
  Bytes panels_;
  List<float> scales_;
};

// The parts of `x` that each position of a window reads: its taps, each of all channels.
class Patches {
 public:
  // `x` is channels-last, `window` is over its spatial axes, and `sizes` are those of the result.
  Patches(const Tensor& x, const Window& window, const Ints& sizes, float padding);
  Patches(const Patches&) = delete;
  Patches& operator=(const Patches&) = delete;

  ScatteredRows rows() const { return {parts_.data(), parts_.size() / taps_, taps_, depth_}; }
  bool IsPadding(const float* part) const { return part == padding_.data(); }

 private:
  Tensor x_;
  int64_t taps_, depth_;
  List<float> padding_;
  List<const float*> parts_;
};

// `lhs` is [batch, rows, depth], and `panels` has as many matrices. The result has `sizes`.
Tensor MultiplyBatch(const Tensor& lhs, const Panels& panels, const List<float>& bias,
                     const Ints& sizes);

// `panels` has a matrix for each group of channels.
Tensor Convolve(const Patches& patches, const Panels& panels, const List<float>& bias,
                const Ints& sizes);

Tensor Pool(const VectorKernels& kernels, const Tensor& x, const Window& window, const Ints& sizes,
            bool averages);

}  // namespace liteconv
