// The gradients of dense and convolutional layers, for training on the device.
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/slices.h"
#include "converter/tensorflow/ops/windows.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

Value IsAbove(Value x, double bound) { return Greater(x, Scalar(x, bound)); }
Value OnlyWhere(Value condition, Value x) { return Select(condition, x, Scalar(x, 0)); }

// These take the gradient, and then the activation's input or, for the last two, its result.
Value ReluGradient(Value g, Value x) { return OnlyWhere(IsAbove(x, 0), g); }
Value Relu6Gradient(Value g, Value x) {
  return OnlyWhere(And(IsAbove(x, 0), Less(x, Scalar(x, 6))), g);
}
Value LeakyGradient(Operation& op) {
  return Select(IsAbove(op[1], 0), op[0], op[0] * op.Float("alpha", 0.2F));
}
Value SoftsignGradient(Value g, Value x) { return g / ((Abs(x) + 1) * (Abs(x) + 1)); }
Value EluGradient(Value g, Value y) { return g * (Min(y, Scalar(y, 0)) + 1); }
Value SeluGradient(Value g, Value y) {
  constexpr double kSlope = 1.0507009873554805;
  constexpr double kDepth = 1.7580993408473768;
  return g * Select(Less(y, Scalar(y, 0)), y + kDepth, Scalar(y, kSlope));
}

Value BiasGradient(Operation& op) {
  const int64_t rank = op[0].rank();
  return Sum(op[0], OtherAxes({IsChannelsFirst(op) ? 1 : rank - 1}, rank), false);
}

// For each of two shapes, the axes along which it is repeated to meet the other.
Values RepeatedAxes(Operation& op) {
  const int64_t rank = std::max(op[0].dim(0).size(), op[1].dim(0).size());
  const List<Dims> shapes = {AsSizes(op[0]), AsSizes(op[1])};
  return shapes.Map([&](const Dims& shape) {
    const Ints axes = Range(rank).Filter([&](int64_t axis) {
      return shapes[0] != shapes[1] && ExtendToRank(shape, rank)[axis] == 1;
    });
    return DimsVector(op.graph(), op[0].dtype(), ToDims(axes));
  });
}

Values ConcatOffsets(Operation& op) {
  op.Ignore({"shape_type"});
  Dim next = 0;
  return op.operands().Sub(1).Map([&](Value sizes) {
    const Dims shape = AsSizes(sizes);
    const int64_t axis = NormalizeAxis(op.IntAt(0, "axis"), shape.size());
    const Dim start = std::exchange(next, next + shape[axis]);
    return DimsVector(op.graph(), sizes.dtype(), Dims(shape.size(), 0).With(axis, start));
  });
}

Value SliceGradient(Operation& op) {
  return WithSlice(Filled(op.graph(), {op[4].dtype(), AsSizes(op[0])}, 0), SliceEntriesOf(op),
                   op[4]);
}

// `correlate` sums the products of what a tap meets and of the gradient, both channels-last, over
// all axes but their last.
Value FilterGradient(Operation& op, Value (*correlate)(Value met, Value gradient)) {
  const Dims sizes = op.DimsAt(1, "filter_sizes");
  const Value blank = OutputsFirst(Filled(op.graph(), {op[0].dtype(), sizes}, 0));
  const Window window = WithBatchAndChannels(SpatialWindow(op, blank, op[0].shape()));
  const Ints layout = LayoutOf(op, op[0].rank());
  const Value x = Transpose(op[0], layout);
  Require(MayEqual(x.dim(-1), sizes[sizes.size() - 2]), "groups are not supported");
  const Value padded = PadFor(x, window, Scalar(x, 0));
  const Value gradient = Transpose(op[2], layout);
  return Reshape(Stack(TapOffsets(window).Map([&](const Dims& offset) {
                   return correlate(UnderTap(padded, window, offset), gradient);
                 }),
                       0),
                 sizes);
}

Value DenseFilterGradient(Operation& op) {
  return FilterGradient(op, [](Value met, Value gradient) {
    const DotAxes places = {{}, Range(met.rank() - 1)};
    return DotGeneral(met, places, gradient, places);
  });
}

Value DepthwiseFilterGradient(Operation& op) {
  return FilterGradient(op, [](Value met, Value gradient) {
    const Dim places = Product(met.shape().Sub(0, met.rank() - 1));
    const Dim channels = met.dim(-1);
    return Sum(Reshape(met, {places, channels, 1}) *
                   Reshape(gradient, {places, channels, FloorDiv(gradient.dim(-1), channels)}),
               {0}, false);
  });
}

Value DepthwiseInputGradient(Operation& op) {
  const Value filter = op[1];
  return InputGradient(
      op, Reshape(filter, {filter.dim(0), filter.dim(1), 1, filter.dim(2) * filter.dim(3)}));
}

// Adds what `share_of` gives each tap of each window to the element of the input that it meets.
Value SpreadOverWindows(const Window& window, const Dims& input,
                        const std::function<Value(const Dims& offset)>& share_of) {
  const Ints gaps = window.Map([](const WindowAxis& axis) { return axis.stride - 1; });
  const Ints axes = Range(window.size());
  return Chained(ops::kAdd, TapOffsets(window).Map([&](const Dims& offset) {
    const Value share = share_of(offset);
    const Value spread = Interleave(share, gaps, Scalar(share, 0));
    const Dims low = axes.Map([&](int64_t i) { return offset[i] - window[i].low; });
    return Pad(spread, low, axes.Map([&](int64_t i) { return input[i] - low[i] - spread.dim(i); }));
  }));
}

// The operands are the pool's input, its result and the gradient, all of which goes to the first
// largest element of each window.
Value MaxPoolGradient(Operation& op) {
  const Window window =
      PoolingWindow(op, op.IntList("ksize"), op.IntList("strides"), op[0].shape());
  const Value padded = PadFor(op[0], window, LowestScalar(op[0]));
  // The result may come from another kernel, and differ in its last bit.
  const Value largest = MaxPool(op[0], window);
  Value left = op[2];
  return SpreadOverWindows(window, op[0].shape(), [&](const Dims& offset) {
    const Value share = OnlyWhere(GreaterEqual(UnderTap(padded, window, offset), largest), left);
    left = left - share;
    return share;
  });
}

Value AveragePoolGradient(Operation& op) {
  const Dims input = AsSizes(op[0]);
  const Window window = PoolingWindow(op, op.IntList("ksize"), op.IntList("strides"), input);
  const Dims image =
      Range(input.size()).Map([&](int64_t i) { return window[i].is_trivial() ? 1 : input[i]; });
  const Value share = op[1] / SumPool(Filled(op.graph(), {op[1].dtype(), image}, 1), window);
  return SpreadOverWindows(window, input, [&](const Dims& /*offset*/) { return share; });
}

}  // namespace

List<OpRow> GradientOps() {
  return {
      {"ReluGrad", Binary(ReluGradient)},
      {"Relu6Grad", Binary(Relu6Gradient)},
      {"LeakyReluGrad", LeakyGradient},
      {"SoftplusGrad", Binary([](Value g, Value x) { return g * Logistic(x); })},
      {"SoftsignGrad", Binary(SoftsignGradient)},
      {"EluGrad", Binary(EluGradient)},
      {"SeluGrad", Binary(SeluGradient)},
      {"TanhGrad", Binary([](Value y, Value g) { return g * (1 - y * y); })},
      {"SigmoidGrad", Binary([](Value y, Value g) { return g * y * (1 - y); })},
      {"SqrtGrad", Binary([](Value y, Value g) { return g * 0.5 / y; })},
      {"RsqrtGrad", Binary([](Value y, Value g) { return g * -0.5 * y * y * y; })},
      {"ReciprocalGrad", Binary([](Value y, Value g) { return -g * y * y; })},
      {"BiasAddGrad", BiasGradient},
      {"BroadcastGradientArgs", {.outputs = {"r0", "r1"}}, RepeatedAxes},
      {"ConcatOffset", ConcatOffsets},
      {"StridedSliceGrad", SliceGradient, "with constant strides"},
      {"Conv2DBackpropFilter", DenseFilterGradient, "without groups"},
      {"Conv3DBackpropFilterV2", DenseFilterGradient, "without groups"},
      {"DepthwiseConv2dNativeBackpropFilter", DepthwiseFilterGradient},
      {"DepthwiseConv2dNativeBackpropInput", DepthwiseInputGradient},
      {"MaxPoolGrad", MaxPoolGradient},
      {"AvgPoolGrad", AveragePoolGradient},
  };
}

}  // namespace liteconv::tensorflow
