// Convolutions, pools and their inverses, all channels-first.
#include "converter/onnx/ops/window_ops.h"

#include "converter/onnx/ops/op_table.h"
#include "ir/builders/scatter.h"
#include "ir/builders/window_positions.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

std::string_view AutoPad(Operation& op) {
  return op.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

bool IsSame(Operation& op) { return AutoPad(op).starts_with("SAME"); }

// The spatial window, with the padding that `pads` gives.
Window PaddedWindow(Operation& op, const Ints& sizes) {
  const int64_t rank = sizes.size();
  const Ints ones(rank, 1);
  const Dims pads = ToDims(op.IntList("pads", Ints(2 * rank, 0)));
  Require(pads.size() == 2 * rank, "its pads ", pads, " do not fit its window");
  Require(AutoPad(op) == "NOTSET" || pads.AllAre(0), "it has both pads and auto_pad");
  return MakeWindow(sizes, op.IntList("strides", ones), op.IntList("dilations", ones),
                    pads.Sub(0, rank), pads.Sub(rank));
}

Window DeclaredWindow(Operation& op, const Ints& sizes) {
  Require(!sizes.empty() && sizes.size() == op[0].rank() - 2, "its window ", sizes,
          " does not fit its input");
  return PaddedWindow(op, sizes);
}

Window SlidingWindow(Operation& op, const Ints& sizes) {
  Window window = DeclaredWindow(op, sizes);
  for (int64_t i = 0; IsSame(op) && i < window.size(); ++i) {
    window[i] = window[i].Same(op[0].dim(i + 2));
    if (AutoPad(op) == "SAME_LOWER") std::swap(window[i].low, window[i].high);
  }
  return window;
}

Ints FilterSizes(Operation& op) {
  Require(op[1].rank() == op[0].rank(), "its input and its weights differ in rank");
  Ints sizes = Sizes(op[1].shape().Sub(2));
  Require(op.IntList("kernel_shape", sizes) == sizes, "kernel_shape does not fit its weights");
  return sizes;
}

Value InputWith(Operation& op, Dim channels, int64_t groups) {
  return groups == 1 ? op[0] : WithChannels(op[0], 1, channels);
}

Value Convolution(Operation& op) {
  const Window window = FilterWindow(op);
  const int64_t groups = op.Int("group", 1);
  const Dim channels = op[1].dim(1) * groups;
  Require(MayEqual(op[0].dim(1), channels),
          "its weights and groups do not fit the channels of its input");
  const Value x = InputWith(op, channels, groups);
  return ChannelsFirst(Conv(ChannelsLast(x), ChannelsLast(op[1]), op.Optional(2), window));
}

Value TransposedConvolution(Operation& op) {
  Window window = DeclaredWindow(op, FilterSizes(op));
  const int64_t rank = window.size();
  const Ints extra = op.IntList("output_padding", Ints(rank, 0));
  Ints wanted = op.IntList("output_shape");
  if (wanted.size() == rank + 2) wanted = wanted.Sub(2);
  Require(extra.size() == rank && (wanted.empty() || wanted.size() == rank),
          "output_padding or output_shape does not fit its window");
  for (int64_t i = 0; i < rank; ++i) {
    WindowAxis& axis = window[i];
    const Dim input = op[0].dim(i + 2);
    if (!wanted.empty() || IsSame(op)) {
      const Dim output = wanted.empty() ? input * axis.stride : wanted[i];
      const Dim excess = axis.Unpadded().TransposedOutputSize(input) + extra[i] - output;
      Require(!wanted.empty() || !IsNegative(excess),
              "runtimes disagree on auto_pad when the stride exceeds the window; give pads");
      axis.low = FloorDiv(Max(excess, 0) + (AutoPad(op) == "SAME_UPPER" ? 0 : 1), 2);
      axis.high = excess - axis.low;
    }
    axis.high = axis.high - extra[i];
  }
  const int64_t groups = op.Int("group", 1);
  Require(groups > 0 && MayEqual(op[0].dim(1), op[1].dim(0)),
          "its weights and groups do not fit the channels of its input");
  const Value weights = SwapChannelRoles(ChannelsLast(op[1]), groups);
  return ChannelsFirst(ConvTranspose(ChannelsLast(InputWith(op, op[1].dim(0), groups)), weights,
                                     op.Optional(2), window));
}

// Along every axis.
Window PoolingWindow(Operation& op) {
  return Window(2) + SlidingWindow(op, op.IntList("kernel_shape"));
}

// With ceil_mode a last window may overhang the padding, as long as it starts inside the input.
Window WithOverhang(Operation& op, Window window) {
  if (!op.Flag("ceil_mode") || IsSame(op)) return window;
  for (int64_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    WindowAxis longest = axis;
    longest.high = Max(axis.high, Min(axis.high + axis.stride - 1, axis.extent() - 1));
    const Dim input = op[0].dim(i);
    const Dim reach = (longest.OutputSize(input) - 1) * axis.stride + axis.extent();
    axis.high = input.is_static() ? Max(axis.high, reach - axis.low - input) : longest.high;
  }
  return window;
}

// The indices count through the whole input.
Values MaximumPool(Operation& op) {
  const Value x = op[0];
  const Window window = WithOverhang(op, PoolingWindow(op));
  const bool is_column_major = op.Flag("storage_order");
  if (op.output_count() < 2) return {MaxPool(x, window)};
  const Dims sizes = x.shape().Sub(2);
  const Dims strides =
      !is_column_major
          ? StridesOf(sizes)
          : Range(sizes.size()).Map([&](int64_t axis) { return Product(sizes.Sub(0, axis)); });
  const Value planes = Reshape(Iota(op.graph(), DType::kI32, x.dim(0) * x.dim(1)),
                               x.shape().Sub(0, 2) + Dims(sizes.size(), 1));
  const Value indices = ArgMaxPool(x, window.Sub(2), strides) +
                        planes * DimScalar(op.graph(), DType::kI32, Product(sizes));
  return {MaxPool(x, window), Cast(indices, DType::kI64)};
}

Value MaximumUnpool(Operation& op) {
  const Window window = Window(2) + DeclaredWindow(op, op.IntList("kernel_shape"));
  const Dims shape = Range(window.size()).Map([&](int64_t axis) {
    return window[axis].TransposedOutputSize(op[0].dim(axis));
  });
  Require(!op.Optional(2) || op.DimsAt(2, "output_shape") == shape,
          "runtimes disagree on what the indices mean when output_shape is not ", shape);
  const Value zeros = Filled(op.graph(), {op[0].dtype(), {Product(shape)}}, 0);
  return Reshape(Scatter(zeros, {op[1]}, op[0], Combiner::kReplace), shape);
}

Value ColumnsToImage(Operation& op) {
  const Ints block = Sizes(op.DimsAt(2, "block_shape"));
  const int64_t taps = ElementCount(block);
  const Value x = op[0];
  Require(x.rank() == 3 && taps > 0, "its blocks do not fit its input");
  return AddPatches(Reshape(x, {x.dim(0), FloorDiv(x.dim(1), taps), taps, x.dim(2)}),
                    PaddedWindow(op, block), AsSizes(op[1]));
}

// The overhang never counts in the divisor.
Value AveragePool(Operation& op) {
  const Window declared = PoolingWindow(op);
  Window window = WithOverhang(op, declared);
  if (!op.Flag("count_include_pad")) return AvgPool(op[0], window);
  for (int64_t i = 0; i < window.size(); ++i) {
    window[i].low = 0;
    window[i].high = window[i].high - declared[i].high;
  }
  return AvgPool(PadFor(op[0], declared, Scalar(op[0], 0)), window);
}

Value NormOf(Operation& op, const std::function<Value(Value)>& sum) {
  const auto p = static_cast<double>(op.Int("p", 2));
  Require(p > 0, "p is not positive");
  return Pow(sum(Pow(Abs(op[0]), Scalar(op[0], p))), Scalar(op[0], 1 / p));
}

Value LpPool(Operation& op) {
  return NormOf(op, [&](Value x) { return SumPool(x, WithOverhang(op, PoolingWindow(op))); });
}

Value GlobalLpPool(Operation& op) {
  return NormOf(op, [](Value x) { return Sum(x, Range(2, x.rank())); });
}

// A depthwise convolution along time, which goes on from the samples of the call before.
Values ConvolveOnward(Operation& op) {
  const Value x = op[0];
  const Value weights = op[1];
  const int64_t dilation = op.Int("dilation", 1);
  Require(x.rank() == 3 && weights.rank() == 3 && weights.dim(1) == 1 && dilation > 0,
          "it takes [batch, channels, time], one filter per channel and a positive dilation");
  const Dim history = (weights.dim(2) - 1) * dilation;
  const Value samples = op.Optional(3) ? Concat({op[3], x}, 2) : Pad(x, {0, 0, history}, {0, 0, 0});
  const bool is_gated = op.Choice("activation", {"none", "silu", "swish"}) != "none";
  if (x.dim(2) == 0) return {x, samples};
  const Window window = MakeWindow({weights.dim(2).size()}, {1}, {dilation});
  const Value y =
      ChannelsFirst(Conv(ChannelsLast(samples), ChannelsLast(weights), op.Optional(2), window));
  return {is_gated ? y * Logistic(y) : y, SliceAxis(samples, 2, x.dim(2), history)};
}

}  // namespace

Window FilterWindow(Operation& op) { return SlidingWindow(op, FilterSizes(op)); }

List<OpRow> WindowOps() {
  return {
      {"Conv", Convolution},
      {"CausalConvWithState", ConvolveOnward},
      {"ConvTranspose", TransposedConvolution},
      {"MaxPool", MaximumPool},
      {"MaxUnpool", MaximumUnpool, "with the output_shape that its window implies, or none"},
      {"Col2Im", ColumnsToImage, "constant block_shape"},
      {"AveragePool", AveragePool},
      {"LpPool", LpPool},
      {"GlobalLpPool", GlobalLpPool},
  };
}

}  // namespace liteconv::onnx
