// The executor's inner loops on plain floats, in one version for each instruction set.
#pragma once

#include <cstdint>
#include <vector>

namespace liteconv {

enum class UnaryFunction { kExp, kLogistic, kTanh, kErf, kGelu, kTanhGelu, kHardSwish };
enum class BinaryFunction { kAdd, kSub, kMul, kDiv, kMax, kMin, kSquaredDifference };

// The rows of a matrix that lie anywhere, each in `taps` parts of `depth` floats. So a convolution
// is a matrix product without a copy of its input.
struct ScatteredRows {
  // By row, and then by tap.
  const float* const* parts;
  int64_t count, taps, depth;
};

// Consecutive floats, or one that repeats.
struct FloatRun {
  const float* first;
  bool repeats;
};

// The multiples of `step` from `lowest` to `highest` steps.
struct Steps {
  float step, lowest, highest;
};

struct VectorKernels {
  // A panel is so many columns of a product's right operand, stored row by row.
  int64_t panel_width;
  // Writes the first `columns` of rows * panel + bias to rows that start `out_step` apart.
  void (*multiply)(const ScatteredRows& rows, const float* panel, const float* bias, float* out,
                   int64_t out_step, int64_t columns);
  // Makes a panel of floats from one of integers and a scale for each column.
  void (*widen)(const int8_t* levels, const float* scales, int64_t depth, float* panel);
  // Sums each row's taps, weighted element by element. `weights` are by tap.
  void (*depthwise)(const ScatteredRows& rows, const float* weights, const float* bias, float* out);

  void (*unary)(UnaryFunction function, const float* x, int64_t count, float* out);
  void (*binary)(BinaryFunction function, FloatRun a, FloatRun b, int64_t count, float* out);
  void (*clamp)(const float* x, int64_t count, float lower, float upper, float* out);
  void (*round)(const float* x, int64_t count, Steps steps, float* out);

  float (*sum)(const float* x, int64_t count);
  // Widens a range to hold the elements.
  void (*span)(const float* x, int64_t count, float& low, float& high);
};

// Those that this processor runs, the fastest first.
const std::vector<VectorKernels>& SupportedVectorKernels();

}  // namespace liteconv
