#include "ir/execute/rows.h"

#include <cmath>

#include "ir/execute/floats.h"

namespace liteconv {
namespace {

// An axis of an elementwise op's result, and how far a step along it is in each operand.
struct Stride {
  int64_t extent, in_a, in_b;
};

// From the innermost outwards, with neighbours merged where both operands allow that.
List<Stride> MergedStrides(const Ints& a, const Ints& b, const Ints& sizes) {
  List<Stride> strides = {{1, 1, 1}};
  int64_t step_a = 1;
  int64_t step_b = 1;
  for (int64_t back = 1; back <= sizes.size(); ++back) {
    const auto extent_of = [&](const Ints& x) { return back <= x.size() ? x[x.size() - back] : 1; };
    if (extent_of(sizes) == 1) continue;
    const Stride next{extent_of(sizes), extent_of(a) == 1 ? 0 : step_a,
                      extent_of(b) == 1 ? 0 : step_b};
    step_a *= extent_of(a);
    step_b *= extent_of(b);
    Stride& last = strides.back();
    if (last.extent == 1) {
      last = next;
    } else if (next.in_a == last.in_a * last.extent && next.in_b == last.in_b * last.extent) {
      last.extent *= next.extent;
    } else {
      strides.push_back(next);
    }
  }
  return strides;
}

// Calls `function(in, out)` for each run of `length` elements.
template <typename Function>
Tensor MapRuns(const Tensor& x, int64_t length, const Function& function) {
  const Floats in(x);
  return NewFloats(x.sizes(), [&](float* out) {
    for (int64_t i = 0, count = x.count(); i < count; i += length) function(in.data() + i, out + i);
  });
}

}  // namespace

Tensor CombineElements(const VectorKernels& kernels, BinaryFunction function, const Tensor& a,
                       const Tensor& b, const Ints& sizes) {
  const Tensor compact_a = a.Compact();
  const Tensor compact_b = b.Compact();
  const Floats in_a(compact_a);
  const Floats in_b(compact_b);
  List<Stride> strides = MergedStrides(compact_a.sizes(), compact_b.sizes(), sizes);
  if (strides.size() == 1) strides.push_back({1, 0, 0});
  const Stride columns = strides[0];
  const Stride rows = strides[1];
  const List<Stride> outer = strides.Sub(2);
  const int64_t planes = ElementCount(sizes) / columns.extent / rows.extent;
  return NewFloats(sizes, [&](float* out) {
    for (int64_t plane = 0; plane < planes; ++plane) {
      const float* from_a = in_a.data();
      const float* from_b = in_b.data();
      for (int64_t rest = plane; const Stride& axis : outer) {
        from_a += rest % axis.extent * axis.in_a;
        from_b += rest % axis.extent * axis.in_b;
        rest /= axis.extent;
      }
      for (int64_t row = 0; row < rows.extent; ++row, out += columns.extent) {
        kernels.binary(function, {from_a + row * rows.in_a, columns.in_a == 0},
                       {from_b + row * rows.in_b, columns.in_b == 0}, columns.extent, out);
      }
    }
  });
}

Tensor SumAxes(const VectorKernels& kernels, const Tensor& x, int64_t begin, int64_t end,
               const Ints& sizes, bool averages) {
  const int64_t length = ElementCount(x.sizes().Sub(begin, end));
  const int64_t inner = ElementCount(x.sizes().Sub(end));
  const int64_t count = ElementCount(sizes);
  const Floats in(x);
  return NewFloats(sizes, [&](float* out) {
    for (int64_t i = 0; i < count; i += inner) {
      const float* block = in.data() + i * length;
      if (inner == 1) {
        out[i] = kernels.sum(block, length);
        continue;
      }
      std::fill_n(out + i, inner, 0);
      for (int64_t row = 0; row < length; ++row) {
        kernels.binary(BinaryFunction::kAdd, {out + i, false}, {block + row * inner, false}, inner,
                       out + i);
      }
    }
    const auto divisor = static_cast<float>(length);
    if (averages) kernels.binary(BinaryFunction::kDiv, {out, false}, {&divisor, true}, count, out);
  });
}

Tensor SoftmaxOfRows(const VectorKernels& kernels, const Tensor& x) {
  const int64_t length = x.sizes().back();
  return MapRuns(x, length, [&](const float* in, float* out) {
    float low = in[0];
    float top = in[0];
    kernels.span(in, length, low, top);
    kernels.binary(BinaryFunction::kSub, {in, false}, {&top, true}, length, out);
    kernels.unary(UnaryFunction::kExp, out, length, out);
    const float share = 1 / kernels.sum(out, length);
    kernels.binary(BinaryFunction::kMul, {out, false}, {&share, true}, length, out);
  });
}

Tensor RoundRunsToBytes(const VectorKernels& kernels, const Tensor& x, int64_t length) {
  return MapRuns(x, length, [&](const float* in, float* out) {
    float low = 0;
    float high = 0;
    kernels.span(in, length, low, high);
    const float step = high == low ? 1 : (high - low) / UINT8_MAX;
    const float lowest = std::round(low / step);
    kernels.round(in, length, {step, lowest, lowest + UINT8_MAX}, out);
  });
}

}  // namespace liteconv
