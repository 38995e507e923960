// Convolutions, pools, normalizations and the other ops that know where the channels are.
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/windows.h"
#include "ir/base/limits.h"
#include "ir/builders/layers.h"
#include "ir/ops/blocks.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

Value Convolve(Operation& op, Value x, Value filter) {
  const Value weights = OutputsFirst(filter);
  const Window window = SpatialWindow(op, weights, x.shape());
  const Ints layout = LayoutOf(op, x.rank());
  return Transpose(Conv(Transpose(x, layout), weights, {}, window), Inverse(layout));
}

Value Convolution(Operation& op) { return Convolve(op, op[0], op[1]); }

Value DepthwiseConvolution(Operation& op) {
  const Value filter = op[1];
  const int64_t axis = IsChannelsFirst(op) ? 1 : op[0].rank() - 1;
  return Convolve(
      op, WithChannels(op[0], axis, filter.dim(2)),
      Reshape(filter, {filter.dim(0), filter.dim(1), 1, filter.dim(2) * filter.dim(3)}));
}

// Has any number of batch axes.
Value GeneralConvolution(Operation& op) {
  // The shapes tell the groups.
  op.Ignore({"groups"});
  const Dims batch = op[0].shape().Sub(0, op.Int("batch_dims", 1));
  const Value x = Reshape(op[0], Dims{Product(batch)} + op[0].shape().Sub(batch.size()));
  const Value y = Convolve(op, x, op[1]);
  return Reshape(y, batch + y.shape().Sub(1));
}

Translation Pooling(Value (*pool)(Value, const Window&)) {
  return [=](Operation& op) {
    return pool(op[0],
                PoolingWindow(op, op.IntList("ksize"), op.IntList("strides"), op[0].shape()));
  };
}

Value MaxPoolV2(Operation& op) {
  return MaxPool(op[0],
                 PoolingWindow(op, op.IntsAt(1, "ksize"), op.IntsAt(2, "strides"), op[0].shape()));
}

// The depth of a patch is ordered by row, column and channel.
Value ImagePatches(Operation& op) {
  Value x = op[0];
  const Window window = Padded(
      op, MakeWindow(op.IntList("ksizes"), op.IntList("strides"), op.IntList("rates")), x.shape());
  Require(x.rank() == 4 && window[0].is_trivial() && window[3].is_trivial(),
          "its patches are not those of a batch of images");
  x = PadFor(x, window, Scalar(x, 0));
  const int64_t block = window[1].size;
  const auto tiles = [&](int64_t i) {
    return window[i].size == block && window[i].extent() == block && window[i].stride == block &&
           FloorMod(x.dim(i), block) == 0;
  };
  if (tiles(1) && tiles(2)) return Build(ops::kSpaceToDepth, {x}, {kBlock(block)});
  for (const int64_t i : {2, 1}) {
    const WindowAxis axis = window[i].Unpadded();
    Require(axis.size <= limits::kUnrolled, Code::kOverLimit, "a patch of ", axis.size,
            " is too long to unroll");
    const auto tap = [&](int64_t position) {
      return SliceAxis(x, i, position * axis.dilation, axis.OutputSize(x.dim(i)), axis.stride);
    };
    x = Concat(Range(axis.size).Map(tap), -1);
  }
  return x;
}

int64_t ChannelAxis(Operation& op) { return IsChannelsFirst(op) ? 1 : op[0].rank() - 1; }

Value BiasAdd(Operation& op) {
  const int64_t axis = ChannelAxis(op);
  Require(op[1].rank() == 1 && MayEqual(op[1].dim(0), op[0].dim(axis)),
          "the bias does not fit the channels");
  return op[0] + AlongAxis(op[1], axis, op[0].rank());
}

Value FusedBatchNorm(Operation& op) {
  // It only affects the running statistics, which are other outputs.
  op.Ignore({"exponential_avg_factor"});
  const Value x = op[0];
  const int64_t axis = ChannelAxis(op);
  const double epsilon = op.Float("epsilon", 0.0001F);
  if (!op.Flag("is_training", true))
    return BatchNorm(x, {op[1], op[2], op[3], op[4], epsilon}, axis);
  const auto along = [&](Value vector) {
    return AlongAxis(Cast(vector, x.dtype()), axis, x.rank());
  };
  return Standardize(x, OtherAxes({axis}, x.rank()), epsilon) * along(op[1]) + along(op[2]);
}

Value ResponseNorm(Operation& op) {
  const int64_t radius = op.Int("depth_radius", 5);
  return LocalResponseNorm(op[0], op[0].rank() - 1, radius, radius, op.Float("bias", 1),
                           op.Float("alpha", 1), op.Float("beta", 0.5F));
}

Value ResizeImages(Operation& op, const Op& target, Value x) {
  const Dims size = AsSizes(op[1]);
  Require(x.rank() == 4 && size.size() == 2, "it takes a batch of images, a height and a width");
  return Resize(target, x, {x.dim(0), size[0], size[1], x.dim(3)},
                {op.Flag("align_corners"), op.Flag("half_pixel_centers")});
}

Value ResizeBilinear(Operation& op) {
  return ResizeImages(op, ops::kResizeLinear, Cast(op[0], DType::kF32));
}

Value ResizeNearest(Operation& op) { return ResizeImages(op, ops::kResizeNearest, op[0]); }

Translation DepthMove(const Op& target) {
  return [&target](Operation& op) {
    const Ints layout = LayoutOf(op, op[0].rank());
    return Transpose(Build(target, {Transpose(op[0], layout)}, {kBlock(op.Int("block_size"))}),
                     Inverse(layout));
  };
}

}  // namespace

List<OpRow> LayerOps() {
  constexpr std::string_view kFirstOutputOnly = "only the output y";
  return {
      {"Conv", GeneralConvolution},
      {"Conv2D", Convolution},
      {"Conv3D", Convolution},
      {"DepthwiseConv2dNative", DepthwiseConvolution},
      {"Conv2DBackpropInput", [](Operation& op) { return InputGradient(op, op[1]); }},
      {"Conv3DBackpropInputV2", [](Operation& op) { return InputGradient(op, op[1]); }},
      {"MaxPool", Pooling(MaxPool)},
      {"MaxPoolV2", MaxPoolV2},
      {"MaxPool3D", Pooling(MaxPool)},
      {"AvgPool", Pooling(AvgPool)},
      {"AvgPool3D", Pooling(AvgPool)},
      {"ExtractImagePatches", ImagePatches},
      {"BiasAdd", BiasAdd},
      {"FusedBatchNorm", {.outputs = {"y"}}, FusedBatchNorm, kFirstOutputOnly},
      {"FusedBatchNormV2", {.outputs = {"y"}}, FusedBatchNorm, kFirstOutputOnly},
      {"FusedBatchNormV3", {.outputs = {"y"}}, FusedBatchNorm, kFirstOutputOnly},
      {"LRN", ResponseNorm},
      {"ResizeBilinear", ResizeBilinear},
      {"ResizeNearestNeighbor", ResizeNearest},
      {"SpaceToDepth", DepthMove(ops::kSpaceToDepth)},
      {"DepthToSpace", DepthMove(ops::kDepthToSpace)},
  };
}

}  // namespace liteconv::tensorflow
