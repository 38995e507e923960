// Rounding weights to i8 and f16, in such a way that the errors of a channel's weights cancel, and
// to blocks of 4 bits.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "passes/kernels/platform.h"
#include "passes/quantize/blocks.h"
#include "passes/quantize/grid.h"

namespace liteconv {

// The largest magnitude at each index of the first axis. It is infinite where there is a NaN.
List<float> RowPeaks(const Tensor& tensor);

struct RoundingOptions {
  int64_t block_size = kBlockUnit;
  // Whether i8 and f16 weights take their nearest values, as the file is written. Balancing them
  // holds them all in memory, and gains nothing where a layer's inputs have both signs.
  bool streams = false;
};

// Each function returns a dequantize of constants. The results are remembered, so the graphs of
// many plans share them. Several threads may use one at a time.
class WeightRounder {
 public:
  explicit WeightRounder(const RoundingOptions& options = {}) : options_(options) {}

  // With one scale per output channel. None is finer than its entry in `least_scales`, if there is
  // one.
  Value ToInt8(Value weights, const List<double>& least_scales = {});
  // To the nearest levels.
  Value ToGrid(Value constant, const Grid& grid);
  // The constant itself if it is out of range.
  Value ToFloat16(Value constant);

  // No value unless FitsBlocks().
  Value ToInt4(Value weights);

  // Whether the weights are a matrix whose rows the blocks divide, and that 4 bits do not ruin.
  bool FitsBlocks(const Tensor& weights);
  int64_t block_size() const { return options_.block_size; }
  // Gives ToInt4() a rounding that was fitted to the layer's inputs, or takes it back.
  void SetFitted(const Tensor& weights, std::optional<RoundedBlocks> blocks);
  // Those that ToInt4() would use.
  const RoundedBlocks& BlocksOf(const Tensor& weights);
  bool IsFitted(const Tensor& weights) { return MemoryOf(weights).fitted.has_value(); }
  // What ToInt8() is made of. Threads can work these out ahead, without touching a graph.
  List<Tensor> Int8PartsOf(const Tensor& weights, const List<double>& least_scales = {});
  const List<float>& RowPeaksOf(const Tensor& tensor);

 private:
  // What was made of one constant, by the numbers that the rounding depended on.
  struct Memory {
    explicit Memory(Tensor of) : constant(std::move(of)) {}

    Tensor constant;
    std::mutex mutex;
    std::optional<List<float>> row_peaks;
    std::map<List<double>, List<Tensor>> roundings;
    std::optional<RoundedBlocks> blocks, fitted;
    // The block scales as a dequantize takes them.
    std::optional<Tensor> spread_scales;
  };

  Memory& MemoryOf(const Tensor& constant);
  // `round` yields the integers, the scales and the zero point.
  List<Tensor> Remembered(const Tensor& constant, const List<double>& key,
                          const std::function<List<Tensor>()>& round);

  RoundingOptions options_;
  std::mutex mutex_;
  // By the hash of the constant's view.
  std::unordered_multimap<size_t, std::unique_ptr<Memory>> memories_;
};

}  // namespace liteconv
