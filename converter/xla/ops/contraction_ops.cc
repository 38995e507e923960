// Products and convolutions.
#include "converter/xla/ops/op_table.h"
#include "converter/xla/ops/windows.h"
#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// The operands and the result may all differ in element type, so this computes in the widest.
Translation Contraction(Value (*contract)(Operation&, Value, Value)) {
  return [=](Operation& op) {
    if ((op[0].shape() + op[1].shape()).Contains(0) && !op.shape().leaves[0].has_free_size()) {
      op.IgnoreAllAttributes();
      return Filled(op.graph(), {op.dtype(), op.result_shape()}, 0);
    }
    DType wide = op.dtype();
    for (const Value operand : op.leaves()) {
      if (Holds(operand.dtype(), wide)) wide = operand.dtype();
    }
    if (wide == DType::kBool) wide = DType::kI32;
    return Cast(contract(op, Cast(op[0], wide), Cast(op[1], wide)), op.dtype());
  };
}

Value Dot(Operation& op, Value lhs, Value rhs) {
  return DotGeneral(
      lhs, {op.IntList("lhs_batch_dimensions"), op.IntList("lhs_contracting_dimensions")}, rhs,
      {op.IntList("rhs_batch_dimensions"), op.IntList("rhs_contracting_dimensions")});
}

Value MatrixProduct(Operation& /*op*/, Value lhs, Value rhs) {
  return DotGeneral(lhs, {{}, {lhs.rank() - 1}}, rhs, {{}, {0}});
}

// Batch groups are feature groups that the input holds along its batch.
Value BatchGroupsAsFeatures(Value x, int64_t groups) {
  if (groups == 1) return x;
  const Dims rest = Dims{FloorDiv(x.dim(0), groups)} + x.shape().Sub(1);
  const Value grouped = Reshape(x, Dims{groups} + rest);
  return Reshape(Transpose(grouped, MoveAxis(grouped.rank(), 0, x.rank() - 1)),
                 rest.With(x.rank() - 1, rest.back() * groups));
}

// Without spatial axes, each group is a matrix product.
Value GroupedProduct(Value x, Value weights, Dim groups) {
  const Dim depth = weights.dim(1);
  const Value product =
      DotGeneral(Reshape(x, {x.dim(0), groups, depth}), {{1}, {2}},
                 Reshape(weights, {groups, FloorDiv(weights.dim(0), groups), depth}), {{0}, {2}});
  return Reshape(Transpose(product, {1, 0, 2}), {x.dim(0), weights.dim(0)});
}

// Convolves a channels-last input. Any reversal of the window is already applied to the weights.
Value Slide(Value x, Value weights, Window window, const Ints& spread) {
  if (spread.AllAre(1)) return Conv(x, weights, {}, window);
  if (!Each(window, &WindowAxis::stride).AllAre(1)) {
    const Dims none(x.rank(), 0);
    x = SpreadAndPad(x, Ints{1} + spread + Ints{1}, none, none, Scalar(x, 0));
    return Conv(x, weights, {}, window);
  }
  // Reading a spread input is writing to a strided output, with the taps the other way round.
  for (int64_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    axis.stride = spread[i];
    axis.low = axis.extent() - 1 - axis.low;
    axis.high = axis.extent() - 1 - axis.high;
  }
  return ConvTranspose(x, Reverse(weights, Range(1, window.size() + 1)), {}, window);
}

Value Convolution(Operation& op, Value lhs, Value rhs) {
  const Dims taps = rhs.shape().Pick(op.IntList("kernel_spatial_dimensions"));
  const XlaWindow window =
      ReadWindow(op, op.Has("window_dimensions") ? op.IntList("window_dimensions") : Sizes(taps));
  const auto order = [&](std::string_view first, std::string_view spatial, std::string_view last) {
    Ints perm = Ints{op.Int(first)} + op.IntList(spatial) + Ints{op.Int(last)};
    Require(IsPermutation(perm) && perm.size() == window.axes.size() + 2,
            "its dimension numbers do not fit its window");
    return perm;
  };
  const Ints input =
      order("input_batch_dimension", "input_spatial_dimensions", "input_feature_dimension");
  const Ints kernel = order("kernel_output_feature_dimension", "kernel_spatial_dimensions",
                            "kernel_input_feature_dimension");
  const Ints output =
      order("output_batch_dimension", "output_spatial_dimensions", "output_feature_dimension");
  Require(!op.Has("conv_kind"), "it was rewritten for a GPU",
          Advice("export the module before it is optimized"));
  Require(window.axes.size() <= 3, "more than three spatial axes are not supported");

  const int64_t batch_groups = op.Int("batch_group_count");
  const int64_t feature_groups = op.Int("feature_group_count");
  Require(batch_groups == 1 || feature_groups == 1, "it has both batch and feature groups");
  const int64_t groups = batch_groups * feature_groups;
  const Value x = BatchGroupsAsFeatures(Transpose(lhs, input), batch_groups);
  const Value weights = Reverse(Transpose(rhs, kernel),
                                window.reversed_axes.Map([](int64_t axis) { return axis + 1; }));
  Require(x.dim(-1) == weights.dim(-1) * groups &&
              KernelSizes(weights) == Each(window.axes, &WindowAxis::size),
          "its kernel does not fit its input, its groups and its window");
  return Transpose(window.axes.empty() ? GroupedProduct(x, weights, groups)
                                       : Slide(x, weights, window.axes, window.spread),
                   Inverse(output));
}

}  // namespace

List<OpRow> ContractionOps() {
  return {
      {"dot", 2, Contraction(Dot)},
      OnlyInStableHlo({"matrix-product", 2, Contraction(MatrixProduct)}),
      {"convolution", 2, Contraction(Convolution), "of floats, with up to three spatial axes"},
  };
}

}  // namespace liteconv::xla
