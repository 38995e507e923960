// The resizes that the runtime has no kernel for. Each is linear along an axis, so it is a product
// with a constant matrix. Positions are worked out in float, as TensorFlow does.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "converter/tensorflow/op_table.h"
#include "ir/axes.h"
#include "ir/limits.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tensorflow {
namespace {

// Adds to `row` how much each input position counts towards output position `position`.
using Filter = std::function<void(float position, float step, std::span<double> row)>;

double& Nearest(std::span<double> row, int64_t index) {
  return row[std::clamp<int64_t>(index, 0, std::ssize(row) - 1)];
}

void Area(float position, float step, std::span<double> row) {
  const float begin = position * step;
  const float end = (position + 1) * step;
  for (auto i = static_cast<int64_t>(begin); static_cast<float>(i) < end; ++i) {
    Nearest(row, i) += (std::min<double>(end, i + 1) - std::max<double>(begin, i)) / step;
  }
}

void Cubic(float source, bool half_pixel, std::span<double> row) {
  // TensorFlow looks its coefficients up in a table of this many steps.
  constexpr float kSteps = 1024;
  const double a = half_pixel ? -0.5 : -0.75;
  const double fraction = std::nearbyint((source - std::floor(source)) * kSteps) / kSteps;
  for (const int64_t tap : {-1, 0, 1, 2}) {
    const int64_t index = static_cast<int64_t>(std::floor(source)) + tap;
    const double x = std::abs(static_cast<double>(tap) - fraction);
    if (half_pixel && (index < 0 || index >= std::ssize(row))) continue;
    Nearest(row, index) +=
        x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((x - 5) * x + 8) * x * a - 4 * a;
  }
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& weight : row) weight /= total;
}

Value Resample(Operation& op, const Filter& filter) {
  Value x = Cast(op[0], DType::kF32);
  const Ints sizes = op.IntsAt(1, "size");
  Require(x.rank() == 4 && sizes.size() == 2, "it takes a batch of images, a height and a width");
  const bool align_corners = op.Flag("align_corners");
  for (const int64_t axis : {1, 2}) {
    const int64_t from = x.dim(axis).size();
    const int64_t to = sizes[axis - 1];
    const int64_t count = ElementCount({to, from});
    Require(count > 0 && count <= limits::kFoldedElements, "cannot resize ", from, " to ", to);
    if (from == to) continue;
    const int64_t ends = align_corners && to > 1 ? 1 : 0;
    Require(from > ends, "cannot align the corners of a single element");
    const float step = static_cast<float>(from - ends) / static_cast<float>(to - ends);
    List<double> matrix(count, 0);
    for (int64_t i = 0; i < to; ++i)
      filter(static_cast<float>(i), step, {&matrix[i * from], static_cast<size_t>(from)});
    const Value weights = Constant(op.graph(), Tensor::Of(DType::kF32, {to, from}, matrix));
    x = Transpose(DotGeneral(x, {{}, {axis}}, weights, {{}, {1}}), MoveAxis(4, 3, axis));
  }
  return x;
}

Value ResizeArea(Operation& op) { return Resample(op, Area); }

Value ResizeBicubic(Operation& op) {
  const bool half_pixel = op.Flag("half_pixel_centers");
  return Resample(op, [&](float position, float step, std::span<double> row) {
    Cubic(half_pixel ? (position + 0.5F) * step - 0.5F : position * step, half_pixel, row);
  });
}

}  // namespace

List<OpRow> ResampleOps() {
  constexpr std::string_view kFixedSizes = "fixed heights and widths";
  return {{"ResizeArea", ResizeArea, kFixedSizes}, {"ResizeBicubic", ResizeBicubic, kFixedSizes}};
}

}  // namespace liteconv::tensorflow
