// Convolutions, pools, products and resizes.
#include "converter/tflite/read/operation.h"
#include "ir/builders/functions.h"
#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "ir/ops/sizes.h"

namespace liteconv::tflite {
namespace {

// Padded as the runtime does for a channels-last tensor of this shape.
Window PaddedWindow(const Dims& shape, fb::Padding padding, const Ints& sizes, const Ints& strides,
                    const Ints& dilations) {
  Require(shape.size() == strides.size() + 2 && sizes.size() == strides.size(),
          "its operands do not have rank ", strides.size() + 2);
  Require((sizes + strides + dilations).All([](int64_t number) { return number > 0; }),
          "its window, strides and dilations are not all positive");
  Window window = MakeWindow(sizes, strides, dilations);
  if (padding == fb::Padding::VALID) return window;
  Require(padding == fb::Padding::SAME, "its padding is neither SAME nor VALID");
  for (int64_t i = 0; i < window.size(); ++i) window[i] = window[i].Same(shape[i + 1]);
  return window;
}

Value Bias(const Operation& op, int64_t index) {
  return op.Optional(index) ? Flatten(op[index]) : Value();
}

template <typename Options>
Value Convolve(const Operation& op, Value x, Value weights) {
  const auto options = op.Options<Options>();
  Ints strides = {options.stride_h, options.stride_w};
  Ints dilations = {options.dilation_h_factor, options.dilation_w_factor};
  if constexpr (std::same_as<Options, fb::Conv3DOptions>) {
    strides = strides.Inserting(0, options.stride_d);
    dilations = dilations.Inserting(0, options.dilation_d_factor);
  }
  const Window window =
      PaddedWindow(x.shape(), options.padding, KernelSizes(weights), strides, dilations);
  return Activate(Conv(x, weights, Bias(op, 2), window), options.fused_activation_function);
}

Value Conv2D(const Operation& op) { return Convolve<fb::Conv2DOptions>(op, op[0], op[1]); }

Value DepthwiseConv2D(const Operation& op) {
  Value x = op[0];
  if (!x.dim(-1).is_static()) {
    const int64_t multiplier = op.Options<fb::DepthwiseConv2DOptions>().depth_multiplier;
    Require(multiplier > 0, "neither its input nor its depth_multiplier tells its channels");
    x = WithChannels(x, x.rank() - 1, FloorDiv(op[1].dim(-1), multiplier));
  }
  return Convolve<fb::DepthwiseConv2DOptions>(op, x, Transpose(op[1], {3, 1, 2, 0}));
}

Value Conv3D(const Operation& op) {
  return Convolve<fb::Conv3DOptions>(op, op[0], Transpose(op[1], {4, 0, 1, 2, 3}));
}

// It crops the start as the forward convolution would pad it, and the end to the given shape.
Value TransposeConv(const Operation& op) {
  const auto options = op.Options<fb::TransposeConvOptions>();
  const Dims shape = AsSizes(op[0]);
  Window window = PaddedWindow(shape, options.padding, KernelSizes(op[1]),
                               {options.stride_h, options.stride_w}, {1, 1});
  for (int64_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    axis.high = axis.Unpadded().TransposedOutputSize(op[2].dim(i + 1)) - axis.low - shape[i + 1];
  }
  return Activate(ConvTranspose(op[2], op[1], Bias(op, 3), window),
                  options.fused_activation_function);
}

Translation Pool(Value (*pool)(Value, const Window&)) {
  return [=](const Operation& op) {
    const auto options = op.Options<fb::Pool2DOptions>();
    const Window window =
        PaddedWindow(op[0].shape(), options.padding, {options.filter_height, options.filter_width},
                     {options.stride_h, options.stride_w}, {1, 1});
    return Activate(pool(op[0], WithBatchAndChannels(window)), options.fused_activation_function);
  };
}

Value RootMeanSquarePool(Value x, const Window& window) { return Sqrt(AvgPool(Square(x), window)); }

Value Dense(const Operation& op) {
  const auto options = op.Options<fb::FullyConnectedOptions>();
  Require(options.weights_format == 0, "its weights are shuffled, which is not supported");
  const Value x = options.keep_num_dims ? op[0] : ReshapeInferring(op[0], {-1, op[1].dim(1)});
  return Activate(FullyConnected(x, op[1], Bias(op, 2)), options.fused_activation_function);
}

Value BatchProduct(const Operation& op) {
  const auto options = op.Options<fb::BatchMatMulOptions>();
  return MatMul(op[0], op[1], options.adj_x, options.adj_y);
}

template <typename Options>
Translation ResizeImages(const Op& target) {
  return [&target](const Operation& op) {
    const auto options = op.Options<Options>();
    const Dims size = AsSizes(op[1]);
    Require(op[0].rank() == 4 && size.size() == 2, "it does not resize images");
    return Resize(target, op[0], {op[0].dim(0), size[0], size[1], op[0].dim(3)},
                  {options.align_corners, options.half_pixel_centers});
  };
}

}  // namespace

List<OpRow> LayerRows() {
  using enum fb::BuiltinOperator;
  return {
      {CONV_2D, Conv2D},
      {DEPTHWISE_CONV_2D, DepthwiseConv2D},
      {CONV_3D, Conv3D},
      {TRANSPOSE_CONV, TransposeConv},
      {MAX_POOL_2D, Pool(MaxPool)},
      {AVERAGE_POOL_2D, Pool(AvgPool)},
      {L2_POOL_2D, Pool(RootMeanSquarePool)},
      {FULLY_CONNECTED, Dense},
      {BATCH_MATMUL, BatchProduct},
      {RESIZE_BILINEAR, ResizeImages<fb::ResizeBilinearOptions>(ops::kResizeLinear)},
      {RESIZE_NEAREST_NEIGHBOR,
       ResizeImages<fb::ResizeNearestNeighborOptions>(ops::kResizeNearest)},
  };
}

}  // namespace liteconv::tflite
