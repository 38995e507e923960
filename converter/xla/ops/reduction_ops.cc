// Reductions over axes and over windows, whose computations are recognised by their structure.
#include "converter/xla/ops/grids.h"
#include "converter/xla/ops/op_table.h"
#include "converter/xla/ops/ordering_ops.h"
#include "converter/xla/ops/pattern.h"
#include "converter/xla/ops/windows.h"
#include "ir/builders/cumulative.h"
#include "ir/builders/scatter.h"
#include "ir/builders/window_positions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

struct Reducer {
  const Op* combine;
  const Op* reduce;
  Value neutral;

  bool is_maximum() const { return combine == &ops::kMax || combine == &ops::kOr; }
  bool is_minimum() const { return combine == &ops::kMin || combine == &ops::kAnd; }
  bool IsNeutral(Value initial) const { return SplatOf(initial) == SplatOf(neutral); }
  Value StartingFrom(Value initial, Value reduced) const {
    return IsNeutral(initial) ? reduced : Build(*combine, {reduced, initial});
  }
};

Reducer Recognise(const Operation& op) {
  const Computation& callee = op.callee();
  const auto is = [&](std::string_view opcode) { return pattern::CombinesWith(callee, opcode); };
  const Value x = op[0];
  if (x.dtype() == DType::kBool) {
    if (is("or") || is("maximum") || is("add")) return {&ops::kOr, &ops::kAny, Scalar(x, 0)};
    if (is("and") || is("minimum") || is("multiply")) return {&ops::kAnd, &ops::kAll, Scalar(x, 1)};
  }
  if (is("add") || is("multiply")) RefuseQuantized(op);
  if (is("add")) return {&ops::kAdd, &ops::kSum, Scalar(x, 0)};
  if (is("multiply")) return {&ops::kMul, &ops::kProd, Scalar(x, 1)};
  if (is("maximum")) return {&ops::kMax, &ops::kReduceMax, LowestScalar(x)};
  if (is("minimum")) return {&ops::kMin, &ops::kReduceMin, Mirrored(LowestScalar(x))};
  Refuse("its computation is not a sum, a product, a maximum, a minimum, any or all");
}

Results ReduceAxes(Operation& op) {
  if (op.operands().size() != 2) return ReduceWithIndex(op);
  const Reducer reducer = Recognise(op);
  const Ints axes = op.IntList("dimensions");
  if (op[0].shape().Contains(0))
    return Broadcast(op[1], op[0].shape().Pick(OtherAxes(axes, op[0].rank())));
  return reducer.StartingFrom(op[1], Reduce(*reducer.reduce, op[0], axes, false));
}

// Whether the window at each position holds that element and all before it, or all after it.
bool IsCumulative(const WindowAxis& axis, Dim window_size, Dim size) {
  return window_size == size && axis.stride == 1 && axis.dilation == 1 &&
         axis.low + axis.high == size - 1 && (axis.low == 0 || axis.high == 0);
}

// A window whose size is free has to span its axis.
Value ReduceFreeWindow(const Reducer& reducer, Value x, int64_t axis, const WindowAxis& window,
                       Dim size) {
  if (IsCumulative(window, size, x.dim(axis))) {
    return Cumulative(*reducer.combine, x, axis, false, window.low == 0);
  }
  if (size != x.dim(axis) || window.dilation != 1 || window.low != 0 || window.high != 0) {
    RefuseFreeSizes({size}, "its window has the dynamic size ", size);
  }
  return Reduce(*reducer.reduce, x, {axis}, true);
}

Value Pool(const Reducer& reducer, Value x, const Window& window) {
  const Ints active = Range(x.rank()).Filter([&](int64_t i) { return !window[i].is_trivial(); });
  if (active.empty()) return x;
  if (const int64_t axis = active[0];
      active.size() == 1 && IsCumulative(window[axis], window[axis].size, x.dim(axis))) {
    return Cumulative(*reducer.combine, x, axis, false, window[axis].low == 0);
  }
  if (reducer.is_maximum()) return MaxPool(x, window);
  if (reducer.is_minimum()) return Mirrored(MaxPool(Mirrored(x), window));
  Require(reducer.combine == &ops::kAdd, "only cumulative products are supported");
  return SumPool(x, window);
}

// The order within a window makes no difference, so neither does its reversal.
Value ReduceWindow(Operation& op) {
  Require(op.operands().size() == 2, "windows over several arrays are not supported");
  const Reducer reducer = Recognise(op);
  const Dims sizes = op.DimList("window_dimensions");
  XlaWindow window =
      ReadWindow(op, sizes.Map([](Dim size) { return size.is_static() ? size.size() : 1; }));
  const Dims padding = Each(window.axes, &WindowAxis::low) + Each(window.axes, &WindowAxis::high);
  // XLA's specification fills padding and dilation holes with the initial value, but its CPU
  // backend skips them. The two only agree if counting that value again changes nothing.
  Require(reducer.IsNeutral(op[1]) || reducer.is_maximum() || reducer.is_minimum() ||
              (padding.AllAre(0) && window.spread.AllAre(1)),
          "with padding or base dilation, the initial value must be neutral");
  if (op[0].shape().Contains(0)) return Broadcast(op[1], op.result_shape());
  const Dims none(op[0].rank(), 0);
  Value x = SpreadAndPad(op[0], window.spread, none, none, reducer.neutral);
  for (int64_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis].is_static()) continue;
    x = ReduceFreeWindow(reducer, x, axis, std::exchange(window.axes[axis], {}), sizes[axis]);
  }
  return reducer.StartingFrom(op[1], Pool(reducer, x, window.axes));
}

// The gradient of a max pool: each element of the second operand is added where its window of the
// first has its first extreme.
Value SelectAndScatter(Operation& op) {
  const auto keeps_first_if = [&](std::string_view direction) {
    return pattern::Yields(op.callee(0),
                           pattern::Compare(direction, pattern::Arg(0), pattern::Arg(1)));
  };
  const DType dtype = op[1].dtype();
  Require(keeps_first_if("GE") || keeps_first_if("LE"),
          "it selects neither a maximum nor a minimum");
  Require(pattern::CombinesWith(op.callee(1), dtype == DType::kBool ? "or" : "add"),
          "it does not add what it scatters");
  RefuseQuantized(op);
  const XlaWindow window = ReadWindow(op, op.IntList("window_dimensions"));
  Require(window.spread.AllAre(1) && window.axes.All([](const WindowAxis& axis) {
    return axis.low == 0 && axis.high == 0;
  }),
          "padding is not supported");
  const auto as_number = [](Value x) {
    return x.dtype() == DType::kBool ? Cast(x, DType::kI32) : x;
  };
  const Value x = as_number(op[0]);
  const Value positions =
      ArgMaxPool(keeps_first_if("GE") ? x : Mirrored(x), window.axes, StridesOf(x.shape()));
  const Value start = Broadcast(as_number(op[2]), {Product(x.shape())});
  const Value sums =
      Scatter(start, {Flatten(positions)}, Flatten(as_number(op[1])), Combiner::kAdd);
  return Cast(Reshape(sums, x.shape()), dtype);
}

}  // namespace

List<OpRow> ReductionOps() {
  return {
      {"reduce", kVariadic, ReduceAxes, "sum, product, max, min, any, all, argmax and argmin"},
      {"reduce-window", kVariadic, ReduceWindow, "sum, max, min, any, all and cumulative product"},
      {"select-and-scatter", 3, SelectAndScatter, "sums at maxima or minima, without padding"},
  };
}

}  // namespace liteconv::xla
