#include "ir/execute/products.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "ir/execute/floats.h"
#include "ir/ops/movement.h"

namespace liteconv {

Panels::Panels(const VectorKernels& kernels, const Tensor& matrices, List<float> scales)
    : kernels_(kernels),
      columns_(matrices.sizes()[1]),
      depth_(matrices.sizes()[2]),
      panel_count_((columns_ + kernels.panel_width - 1) / kernels.panel_width),
      scales_(std::move(scales)) {
  const int64_t padded_columns = panel_count_ * kernels.panel_width;
  const Tensor padded =
      ops::kPad.Evaluate({matrices, Tensor::Filled(matrices.dtype(), {}, 0)},
                         {kLow(Dims{0, 0, 0}), kHigh(Dims{0, padded_columns - columns_, 0})})[0];
  const Tensor panels =
      padded.Reshaped({matrices.sizes()[0], panel_count_, kernels.panel_width, depth_})
          .Transposed({0, 1, 3, 2});
  if (scales_.empty()) {
    panels_ = Aligned(panels).bytes();
  } else {
    panels_ = panels.bytes();
    scales_.resize(padded_columns);
  }
}

void Panels::Multiply(const ScatteredRows& rows, int64_t matrix, List<float> bias, float* out,
                      int64_t out_step) const {
  // So many floats of the rows stay in the second-level cache while the panels pass them.
  constexpr int64_t kBlockFloats = 1 << 16;
  constexpr int64_t kBlockStep = 48;
  const int64_t width = kernels_.panel_width;
  const int64_t block_rows = (kBlockFloats / rows.depth / kBlockStep + 1) * kBlockStep;
  bias.resize(panel_count_ * width);
  List<float> widened(scales_.empty() ? 0 : depth_ * width);
  for (int64_t row = 0; row < rows.count; row += block_rows) {
    const ScatteredRows block{rows.parts + row * rows.taps, std::min(block_rows, rows.count - row),
                              rows.taps, rows.depth};
    for (int64_t column = 0; column < columns_; column += width) {
      const int64_t start = (matrix * panel_count_ * width + column) * depth_;
      if (!scales_.empty()) {
        kernels_.widen(reinterpret_cast<const int8_t*>(panels_.data()) + start, &scales_[column],
                       depth_, widened.data());
      }
      const float* panel =
          scales_.empty() ? reinterpret_cast<const float*>(panels_.data()) + start : widened.data();
      kernels_.multiply(block, panel, &bias[column], out + row * out_step + column, out_step,
                        std::min(width, columns_ - column));
    }
  }
}

Patches::Patches(const Tensor& x, const Window& window, const Ints& sizes, float padding)
    : x_(Aligned(x)),
      taps_(ElementCount(Each(window, &WindowAxis::size))),
      depth_(x.sizes().back()),
      padding_(depth_, padding) {
  // The input position of each tap of each output position, or -1, built up an axis at a time.
  Ints positions = Range(sizes[0]);
  int64_t taps = 1;
  for (int64_t axis = 0; axis < window.size(); ++axis) {
    const auto& [size, stride, dilation, low, high] = window[axis];
    const int64_t extent = x.sizes()[axis + 1];
    Allowance::RequireRoomFor(ElementCount({positions.size(), sizes[axis + 1], size, 8}));
    Ints next(positions.size() * sizes[axis + 1] * size);
    int64_t* out = next.data();
    for (const int64_t* row = positions.data(); row < positions.data() + positions.size();
         row += taps) {
      for (int64_t step = 0, start = -low.size(); step < sizes[axis + 1]; ++step, start += stride) {
        for (const int64_t outer : std::span(row, taps)) {
          for (int64_t tap = 0, inner = start; tap < size; ++tap, inner += dilation) {
            *out++ = outer < 0 || inner < 0 || inner >= extent ? -1 : outer * extent + inner;
          }
        }
      }
    }
    positions = std::move(next);
    taps *= size;
  }
  const float* first = Floats(x_).data();
  parts_ = positions.Map([&](int64_t position) -> const float* {
    return position < 0 ? padding_.data() : first + position * depth_;
  });
}

Tensor MultiplyBatch(const Tensor& lhs, const Panels& panels, const List<float>& bias,
                     const Ints& sizes) {
  const int64_t batch = lhs.sizes()[0];
  const int64_t count = lhs.sizes()[1];
  const int64_t depth = lhs.sizes()[2];
  const Floats elements(lhs);
  const List<const float*> rows =
      Range(batch * count).Map([&](int64_t row) { return elements.data() + row * depth; });
  return NewFloats(sizes, [&](float* out) {
    for (int64_t i = 0; i < batch; ++i, out += ElementCount(sizes) / batch) {
      panels.Multiply({&rows[i * count], count, 1, depth}, i, bias, out, panels.columns());
    }
  });
}

Tensor Convolve(const Patches& patches, const Panels& panels, const List<float>& bias,
                const Ints& sizes) {
  const ScatteredRows all = patches.rows();
  const int64_t columns = panels.columns();
  const int64_t groups = sizes.back() / columns;
  const int64_t depth = all.depth / groups;
  List<const float*> parts(all.parts, all.parts + all.count * all.taps);
  return NewFloats(sizes, [&](float* out) {
    for (int64_t group = 0; group < groups; ++group) {
      panels.Multiply({parts.data(), all.count, all.taps, depth}, group,
                      bias.Sub(group * columns, (group + 1) * columns), out + group * columns,
                      sizes.back());
      for (const float*& part : parts) part += depth;
    }
  });
}

Tensor Pool(const VectorKernels& kernels, const Tensor& x, const Window& window, const Ints& sizes,
            bool averages) {
  using enum BinaryFunction;
  const float neutral = averages ? 0 : -INFINITY;
  const Patches patches(x, window, sizes, neutral);
  const ScatteredRows rows = patches.rows();
  return NewFloats(sizes, [&](float* out) {
    for (int64_t row = 0; row < rows.count; ++row, out += rows.depth) {
      std::fill_n(out, rows.depth, neutral);
      float inside = 0;
      for (const float* part : std::span(rows.parts + row * rows.taps, rows.taps)) {
        kernels.binary(averages ? kAdd : kMax, {out, false}, {part, false}, rows.depth, out);
        inside += patches.IsPadding(part) ? 0 : 1;
      }
      if (averages) kernels.binary(kDiv, {out, false}, {&inside, true}, rows.depth, out);
    }
  });
}

}  // namespace liteconv
