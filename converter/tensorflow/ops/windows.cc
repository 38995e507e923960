#include "converter/tensorflow/ops/windows.h"

#include "ir/base/limits.h"
#include "ir/ops/convolution.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {

bool IsChannelsFirst(Operation& op) {
  return op.Choice("data_format",
                   {"NHWC", "NCHW", "NDHWC", "NCDHW", "CHANNELS_LAST", "CHANNELS_FIRST"}) %
             2 ==
         1;
}

Ints LayoutOf(Operation& op, int64_t rank) {
  return IsChannelsFirst(op) ? ToChannelsLast(rank) : Range(rank);
}

Window Padded(Operation& op, Window window, const Dims& input) {
  enum Padding { kValid, kSame, kExplicit };
  const int64_t padding = op.Choice("padding", {"VALID", "SAME", "EXPLICIT"});
  const Ints amounts = op.IntList("explicit_paddings");
  Require(window.size() == input.size(), "its window does not fit the rank of its input");
  Require(amounts.size() == (padding == kExplicit ? 2 * input.size() : 0) &&
              amounts.All([](int64_t amount) { return amount >= 0; }),
          "explicit_paddings ", amounts, " do not fit its input and its kind of padding");
  for (int64_t axis = 0; axis < window.size(); ++axis) {
    if (padding == kSame) window[axis] = window[axis].Same(input[axis]);
    if (padding != kExplicit) continue;
    window[axis].low = amounts[2 * axis];
    window[axis].high = amounts[2 * axis + 1];
  }
  return window;
}

Window SpatialWindow(Operation& op, Value weights, const Dims& input) {
  op.Ignore({"use_cudnn_on_gpu"});
  const int64_t rank = input.size();
  Require(rank >= 3 && weights.rank() == rank, "its input and its filter differ in rank");
  const Ints layout = LayoutOf(op, rank);
  const Ints sizes = (Ints{1} + KernelSizes(weights) + Ints{1}).Pick(Inverse(layout));
  Ints dilations = op.IntList("dilations");
  if (dilations.empty()) dilations.assign(rank, 1);
  const Window window =
      Padded(op, MakeWindow(sizes, op.IntList("strides"), dilations), input).Pick(layout);
  Require(window[0].is_trivial() && window.back().is_trivial(),
          "strides and padding along the batch or the channels are not supported");
  return window.Sub(1, rank - 1);
}

Value OutputsFirst(Value filter) {
  return Transpose(filter, MoveAxis(filter.rank(), filter.rank() - 1, 0));
}

Window PoolingWindow(Operation& op, const Ints& sizes, const Ints& strides, const Dims& input) {
  IsChannelsFirst(op);
  return Padded(op, MakeWindow(sizes, strides, Ints(sizes.size(), 1)), input);
}

Value InputGradient(Operation& op, Value filter) {
  const Ints layout = LayoutOf(op, op[2].rank());
  const Value x = Transpose(op[2], layout);
  const Value forward = OutputsFirst(filter);
  Dims sizes = op.DimsAt(0, "input_sizes");
  if (sizes.size() == x.rank() - 2) {
    sizes = (Dims{x.dim(0)} + sizes + Dims{forward.dim(-1)}).Pick(Inverse(layout));
  }
  Window window = SpatialWindow(op, forward, sizes);
  const Dims result = sizes.Pick(layout);
  for (int64_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    Require(MayEqual(axis.OutputSize(result[i + 1]), x.dim(i + 1)), "input_sizes ", sizes,
            " do not fit its operand");
    axis.high = axis.high + axis.TransposedOutputSize(x.dim(i + 1)) - result[i + 1];
  }
  const int64_t groups = FloorDiv(result.back(), forward.dim(-1)).size();
  Require(groups > 0 && MayEqual(forward.dim(0), x.dim(-1)),
          "its filter does not fit the channels");
  const Value grouped = groups == 1 ? x : WithChannels(x, x.rank() - 1, forward.dim(0));
  return Transpose(ConvTranspose(grouped, SwapChannelRoles(forward, groups), {}, window),
                   Inverse(layout));
}

List<Dims> TapOffsets(const Window& window) {
  const Ints sizes = Each(window, &WindowAxis::size);
  Require(ElementCount(sizes) <= limits::kUnrolled, Code::kOverLimit, "a window of ", sizes,
          " is too large to unroll");
  List<Dims> offsets;
  Ints tap(sizes.size(), 0);
  do {
    offsets.push_back(Range(tap.size()).Map([&](int64_t axis) -> Dim {
      return tap[axis] * window[axis].dilation;
    }));
  } while (NextIndex(tap, sizes));
  return offsets;
}

Value UnderTap(Value padded, const Window& window, const Dims& offset) {
  const Dims sizes = Range(window.size()).Map([&](int64_t axis) {
    return window[axis].Unpadded().OutputSize(padded.dim(axis));
  });
  return Slice(padded, offset, sizes, Each(window, &WindowAxis::stride));
}

}  // namespace liteconv::tensorflow
