// Ops that replace elements by position. Any index may count from the end.
#include "converter/onnx/ops/op_table.h"
#include "ir/builders/scatter.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

// Applies the node's `reduction` with `scatter`, which combines updates with data.
Value Reducing(Operation& op, const std::function<Value(Value, Value, Combiner)>& scatter) {
  const List<std::string_view> in_order_of_combiner = {"none", "add", "mul", "max", "min"};
  const std::string_view reduction =
      op.Choice("reduction", in_order_of_combiner + List<std::string_view>{"mean"});
  if (reduction != "mean") {
    return scatter(op[0], op[2], static_cast<Combiner>(in_order_of_combiner.IndexOf(reduction)));
  }
  // The element that was there counts as one.
  const auto ones = [&](Value like) { return Filled(op.graph(), like.type(), 1); };
  const Value sums = scatter(op[0], op[2], Combiner::kAdd);
  const Value counts = scatter(ones(op[0]), ones(op[2]), Combiner::kAdd);
  return IsFloat(sums.dtype()) ? sums / counts : FloorDiv(sums, counts);
}

// The coordinates of the elements of `shape`, except that `along` replaces those on `axis`.
Values Coordinates(const Dims& shape, int64_t axis, Value along) {
  return Range(shape.size()).Map([&](int64_t each) {
    return each == axis ? along : Iota(along.graph(), DType::kI32, shape[each], each, shape.size());
  });
}

Value ScatterByTuples(Operation& op) {
  const Dims addressed = op[0].shape().Sub(0, op[1].dim(-1).size());
  const Value tuples = WrapNegative(op[1], DimsVector(op.graph(), op[1].dtype(), addressed));
  return Reducing(op, [&](Value x, Value updates, Combiner combiner) {
    if (!addressed.empty()) return ScatterTuples(x, tuples, updates, combiner);
    // A tuple without indices addresses the whole tensor.
    const Value first = Filled(op.graph(), {DType::kI32, {}}, 0);
    return Squeeze(Scatter(Unsqueeze(x, {0}), {first}, updates, combiner), {0});
  });
}

Value ScatterElements(Operation& op) {
  Require(op[1].rank() == op[0].rank(), "its data and its indices differ in rank");
  const int64_t axis = op.Axis(op[0].rank(), 0);
  const Value indices = WrapNegative(op[1], DimScalar(op.graph(), op[1].dtype(), op[0].dim(axis)));
  return Reducing(op, [&](Value x, Value updates, Combiner combiner) {
    return Scatter(x, Coordinates(indices.shape(), axis, indices), updates, combiner);
  });
}

Value UpdateCache(Operation& op) {
  const Value cache = op[0];
  const Value update = op[1];
  const int64_t axis = op.Axis(cache.rank(), -2);
  Require(axis > 0 && update.rank() == cache.rank(),
          "its axis or its update does not fit its cache");
  const bool wraps = op.Choice("mode", {"linear", "circular"}) == "circular";
  const Value starts =
      op.Optional(2) ? Cast(op[2], DType::kI32) : DimsVector(op.graph(), DType::kI32, {0});
  if (!wraps && starts.shape() == Dims{1}) {
    return DynamicUpdateSlice(cache, update, Pad(starts, {axis}, {cache.rank() - axis - 1}));
  }
  Value steps = AlongAxis(starts, 0, axis + 1) +
                Iota(op.graph(), DType::kI32, update.dim(axis), axis, axis + 1);
  if (wraps) steps = FloorMod(steps, DimScalar(op.graph(), DType::kI32, cache.dim(axis)));
  return Scatter(cache, Coordinates(update.shape().Sub(0, axis + 1), axis, steps), update,
                 Combiner::kReplace);
}

}  // namespace

List<OpRow> ScatterOps() {
  constexpr std::string_view kLimits = "max and min pass over NaN updates; no mul of int64";
  return {
      {"Scatter", ScatterElements},
      {"ScatterElements", ScatterElements, kLimits},
      {"ScatterND", ScatterByTuples, kLimits},
      {"TensorScatter", UpdateCache},
  };
}

}  // namespace liteconv::onnx
