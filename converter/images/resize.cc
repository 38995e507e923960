#include "converter/images/resize.h"

#include <algorithm>
#include <cmath>

namespace liteconv {
namespace {

using Floats = std::vector<float>;

// Makes `count` rows of the middle of `rows`, which lie `step` rows of it apart.
Tensor ResampledRows(const Tensor& rows, int64_t count, double step) {
  const int64_t given = rows.sizes()[0];
  const int64_t length = rows.count() / given;
  const double radius = std::max(step, 1.0);
  const List<float> values = rows.values<float>();
  Floats result(count * length);
  for (int64_t i = 0; i < count; ++i) {
    const double centre = (given - 1) / 2.0 + (i - (count - 1) / 2.0) * step;
    const auto first = std::max<int64_t>(std::llround(std::ceil(centre - radius)), 0);
    const auto last = std::min<int64_t>(std::llround(std::floor(centre + radius)), given - 1);
    const auto weight_of = [&](int64_t row) { return 1 - std::abs(row - centre) / radius; };
    double total = 0;
    for (int64_t row = first; row <= last; ++row) total += weight_of(row);
    for (int64_t row = first; row <= last; ++row) {
      const auto weight = static_cast<float>(weight_of(row) / total);
      const float* source = values.data() + row * length;
      for (int64_t k = 0; k < length; ++k) result[i * length + k] += weight * source[k];
    }
  }
  return {DType::kF32, rows.sizes().With(0, count), Bytes::Own(std::move(result))};
}

}  // namespace

Tensor FitImage(const Tensor& image, int64_t height, int64_t width, int64_t channels) {
  const double step = std::min(static_cast<double>(image.sizes()[0]) / height,
                               static_cast<double>(image.sizes()[1]) / width);
  const Ints swap = {1, 0, 2};
  const Tensor columns = ResampledRows(image, height, step).Transposed(swap);
  const List<float> colours = ResampledRows(columns, width, step).Transposed(swap).values<float>();
  std::vector<uint8_t> pixels(height * width * channels);
  for (int64_t i = 0; i < std::ssize(pixels); ++i) {
    const double value = channels == 3 ? colours[i]
                                       : 0.299 * colours[3 * i] + 0.587 * colours[3 * i + 1] +
                                             0.114 * colours[3 * i + 2];
    pixels[i] = static_cast<uint8_t>(std::lround(value));
  }
  return {DType::kU8, {height, width, channels}, Bytes::Own(std::move(pixels))};
}

}  // namespace liteconv
