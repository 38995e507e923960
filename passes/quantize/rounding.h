// Rounding weights to i8 and f16, in such a way that the errors of a channel's weights cancel.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "passes/quantize/grid.h"

namespace liteconv {

// The largest magnitude at each index of the first axis. It is infinite where there is a NaN.
List<float> RowPeaks(const Tensor& tensor);

// Each function returns a dequantize of constants. The results are remembered, so the graphs of
// many plans share them. Several threads may use one at a time.
class WeightRounder {
 public:
  // With one scale per output channel. None is finer than its entry in `least_scales`, if there is
  // one.
  Value ToInt8(Value weights, const List<double>& least_scales = {});
  // To the nearest levels.
  Value ToGrid(Value constant, const Grid& grid);
  // The constant itself if it is out of range.
  Value ToFloat16(Value constant);

  const List<float>& RowPeaksOf(const Tensor& tensor);

 private:
  // What was made of one constant, by the numbers that the rounding depended on.
  struct Memory {
    explicit Memory(Tensor of) : constant(std::move(of)) {}

    Tensor constant;
    std::mutex mutex;
    std::optional<List<float>> row_peaks;
    std::map<List<double>, List<Tensor>> roundings;
  };

  Memory& MemoryOf(const Tensor& constant);
  // `round` yields the integers, the scales and the zero point.
  Value Remembered(Value constant, const List<double>& key,
                   const std::function<List<Tensor>()>& round);

  std::mutex mutex_;
  // By the hash of the constant's view.
  std::unordered_multimap<size_t, std::unique_ptr<Memory>> memories_;
};

}  // namespace liteconv
