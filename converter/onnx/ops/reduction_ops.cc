// Ops that combine the elements along some axes, and the losses.
#include "converter/onnx/ops/op_table.h"
#include "ir/builders/cumulative.h"
#include "ir/builders/functions.h"
#include "ir/builders/layers.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

using Reducer = std::function<Value(Value x, const Ints& axes, bool keep_dims)>;

Translation Reduction(const Reducer& reduce) {
  return [=](Operation& op) {
    Ints axes = NormalizeAxes(Sizes(op.DimsOf("axes", 1)), op[0].rank());
    if (!op.Flag("noop_with_empty_axes") && axes.empty()) axes = Range(op[0].rank());
    return reduce(op[0], axes, op.Flag("keepdims", true));
  };
}

Translation Reduction(const Op& of_numbers, const Op* of_bools = nullptr) {
  return Reduction([&of_numbers, of_bools](Value x, const Ints& axes, bool keep_dims) {
    const bool is_logical = of_bools != nullptr && x.dtype() == DType::kBool;
    return Reduce(is_logical ? *of_bools : of_numbers, x, axes, keep_dims);
  });
}

Value Unchanged(Value x) { return x; }

// after(sum(before(x)))
Translation SumBetween(Value (*before)(Value), Value (*after)(Value)) {
  return Reduction([=](Value x, const Ints& axes, bool keep_dims) {
    return after(Sum(before(x), axes, keep_dims));
  });
}

Value ReduceLogSumExp(Value x, const Ints& axes, bool keep_dims) {
  const Value result = LogSumExp(x, axes);
  return keep_dims ? result : Squeeze(result, axes);
}

Translation GlobalPool(const Op& target) {
  return [&target](Operation& op) { return Reduce(target, op[0], Range(2, op[0].rank()), true); };
}

Translation ArgReduction(const Op& target) {
  return [&target](Operation& op) {
    const Value x = op[0];
    const int64_t axis = op.Axis(x.rank(), 0);
    const Value index = op.Flag("select_last_index")
                            ? DimScalar(op.graph(), DType::kI64, x.dim(axis) - 1) -
                                  ArgReduce(target, Reverse(x, {axis}), axis, DType::kI64)
                            : ArgReduce(target, x, axis, DType::kI64);
    return op.Flag("keepdims", true) ? Unsqueeze(index, {axis}) : index;
  };
}

Value CumulativeSum(Operation& op) {
  return Cumsum(op[0], op.DimAt(1, "axis").size(), op.Flag("exclusive"), op.Flag("reverse"));
}

Value CumulativeProduct(Operation& op) {
  return Cumulative(ops::kMul, op[0], op.DimAt(1, "axis").size(), op.Flag("exclusive"),
                    op.Flag("reverse"));
}

Value Hardmax(Value x, int64_t axis) {
  return OneHot(ArgReduce(ops::kArgMax, x, axis, DType::kI32), x.dim(axis), axis, Scalar(x, 1),
                Scalar(x, 0));
}

// Before opset 13, these ops took all axes from `axis` on as one.
Translation SoftmaxLike(Value (*function)(Value, int64_t)) {
  return [=](Operation& op) {
    const Value x = op[0];
    if (op.opset() >= 13) return function(x, op.Axis(x.rank(), -1));
    const int64_t axis = op.Axis(x.rank(), 1);
    const Dims merged = x.shape().Sub(0, axis) + Dims{Product(x.shape().Sub(axis))};
    return Reshape(function(Reshape(x, merged), axis), x.shape());
  };
}

Value NegativeLogLikelihood(Operation& op, Value log_probabilities) {
  const Value zero = Scalar(log_probabilities, 0);
  Value labels = op[1];
  Value counts;
  if (op.Has("ignore_index")) {
    counts = NotEqual(labels, DimScalar(op.graph(), labels.dtype(), op.Int("ignore_index")));
    labels = Select(counts, labels, Scalar(labels, 0));
  }
  const auto counted = [&](Value x) { return counts ? Select(counts, x, zero) : x; };
  const Value weights = counted(op.Optional(2) ? Gather(op[2], labels, 0)
                                               : Broadcast(Scalar(zero, 1), labels.shape()));
  const int64_t rank = labels.rank();
  const Value losses =
      -counted(Gather(ChannelsLast(log_probabilities), labels, rank, rank)) * weights;
  const std::string_view reduction = op.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  const Value total = Sum(losses, Range(rank), false);
  return reduction == "sum" ? total : total / Sum(weights, Range(rank), false);
}

Values CrossEntropy(Operation& op) {
  const Value log_probabilities = LogSoftmax(op[0], 1);
  return {NegativeLogLikelihood(op, log_probabilities), log_probabilities};
}

}  // namespace

List<OpRow> ReductionOps() {
  return {
      {"ReduceSum", Reduction(ops::kSum)},
      {"ReduceMean", Reduction(ops::kMean)},
      {"ReduceProd", Reduction(ops::kProd)},
      {"ReduceMax", Reduction(ops::kReduceMax, &ops::kAny)},
      {"ReduceMin", Reduction(ops::kReduceMin, &ops::kAll)},
      {"ReduceL1", SumBetween(Abs, Unchanged)},
      {"ReduceL2", SumBetween(Square, Sqrt)},
      {"ReduceSumSquare", SumBetween(Square, Unchanged)},
      {"ReduceLogSum", SumBetween(Unchanged, Log)},
      {"ReduceLogSumExp", Reduction(ReduceLogSumExp)},
      {"GlobalAveragePool", GlobalPool(ops::kMean)},
      {"GlobalMaxPool", GlobalPool(ops::kReduceMax)},
      {"ArgMax", ArgReduction(ops::kArgMax)},
      {"ArgMin", ArgReduction(ops::kArgMin)},
      {"CumSum", CumulativeSum, "constant axis"},
      {"CumProd", CumulativeProduct, "a constant axis of fixed length"},
      {"LogCumSumExp",
       [](Operation& op) { return CumulativeLogSumExp(op[0], op.Int("axis", 0), false, false); },
       "an axis of fixed length"},
      {"Softmax", SoftmaxLike(Softmax)},
      {"LogSoftmax", SoftmaxLike(LogSoftmax)},
      {"Hardmax", SoftmaxLike(Hardmax)},
      {"NegativeLogLikelihoodLoss", [](Operation& op) { return NegativeLogLikelihood(op, op[0]); }},
      {"SoftmaxCrossEntropyLoss", CrossEntropy},
  };
}

}  // namespace liteconv::onnx
