// Scatter. XLA drops every window of updates that does not fit wholly into the operand.
#include <algorithm>

#include "converter/xla/ops/grids.h"
#include "converter/xla/ops/op_table.h"
#include "converter/xla/ops/pattern.h"
#include "converter/xla/ops/windows.h"
#include "ir/builders/functions.h"
#include "ir/builders/scatter.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

using enum DType;
using pattern::Apply;
using pattern::Arg;
using pattern::Yields;

// The computation's parameters are an element of the operand, and its update.
Combiner Recognise(const Computation& computation, DType dtype) {
  const auto is = [&](std::string_view opcode) {
    return pattern::CombinesWith(computation, opcode);
  };
  if (Yields(computation, Arg(1))) return Combiner::kReplace;
  if (is("add")) return Combiner::kAdd;
  if (is("multiply")) return Combiner::kMul;
  if (is("maximum") || (is("or") && dtype == kBool)) return Combiner::kMax;
  if (is("minimum") || (is("and") && dtype == kBool)) return Combiner::kMin;
  Refuse(
      "its computation does not replace, add, subtract, multiply or take a maximum or a minimum");
}

class ScatterTranslation {
 public:
  explicit ScatterTranslation(Operation& op) : x_(op[0]), starts_(op[0].rank()) {
    const bool subtracts = Yields(op.callee(), Apply("subtract", {Arg(0), Arg(1)}));
    combiner_ = subtracts ? Combiner::kAdd : Recognise(op.callee(), x_.dtype());
    if (combiner_ == Combiner::kAdd || combiner_ == Combiner::kMul) RefuseQuantized(op);
    ArrangeUpdates(op, subtracts ? -op[2] : op[2]);
    FindStarts(op, op[1]);
  }

  Value Build() const { return Product(batch_) == 1 ? WriteOneWindow() : WriteWindows(); }

 private:
  // Brings the updates into the shape [batch..., one window axis for each axis of the operand].
  void ArrangeUpdates(Operation& op, Value updates) {
    const Ints window_axes = op.IntList("update_window_dims");
    const Ints batch_axes = OtherAxes(window_axes, updates.rank());
    const Ints spanned = OtherAxes(
        op.IntList("inserted_window_dims") + op.IntListIfAny("input_batching_dims"), x_.rank());
    Require(spanned.size() == window_axes.size(), "its window does not fit its operand");
    batch_ = updates.shape().Pick(batch_axes);
    window_.assign(x_.rank(), 1);
    for (int64_t i = 0; i < spanned.size(); ++i) window_[spanned[i]] = updates.dim(window_axes[i]);
    updates_ = Reshape(Transpose(updates, batch_axes + window_axes), batch_ + window_);
  }

  void FindStarts(Operation& op, Value indices) {
    Graph& graph = x_.graph();
    const int64_t vector_axis = op.Int("index_vector_dim");
    if (vector_axis == indices.rank()) indices = Unsqueeze(indices, {vector_axis});
    const Ints mapped = op.IntList("scatter_dims_to_operand_dims");
    Require(IsInteger(indices.dtype()) &&
                std::ranges::equal(indices.shape(), batch_.Inserting(vector_axis, mapped.size()),
                                   MayEqual),
            "its indices do not fit its updates");
    if (Holds(kI32, indices.dtype())) indices = Cast(indices, kI32);
    for (int64_t i = 0; i < mapped.size(); ++i) {
      const Value start = Reshape(SliceAxis(indices, vector_axis, i, 1), batch_);
      const Dim size = x_.shape()[mapped[i]];
      const Value inside = MovedToFit(start, size, window_[mapped[i]]);
      fits_ = fits_ ? And(fits_, Equal(inside, start)) : Equal(inside, start);
      if (size != window_[mapped[i]]) starts_[mapped[i]] = Cast(inside, kI32);
    }
    if (fits_ && SplatOf(fits_) == 1) fits_ = {};
    const Ints batching = op.IntListIfAny("input_batching_dims");
    const Ints paired = op.IntListIfAny("scatter_indices_batching_dims");
    for (int64_t i = 0; i < batching.size(); ++i) {
      const int64_t axis = paired[i] > vector_axis ? paired[i] - 1 : paired[i];
      starts_[batching[i]] = Iota(graph, kI32, batch_[axis], axis, batch_.size());
    }
  }

  bool PropagatesNan() const {
    return IsFloat(x_.dtype()) && (combiner_ == Combiner::kMax || combiner_ == Combiner::kMin);
  }

  Value WriteOneWindow() const {
    const Value position =
        Concat(Values{DimsVector(x_.graph(), kI32, {})} + starts_.Map([&](Value start) {
          return start ? Reshape(start, {1}) : DimsVector(x_.graph(), kI32, {0});
        }),
               0);
    const bool is_whole = window_ == x_.shape();
    const Value old = is_whole ? x_ : DynamicSlice(x_, position, window_);
    const Value update = Reshape(updates_, window_);
    Value window = Combine(old, update, combiner_);
    if (PropagatesNan()) window = Select(IsNan(update), update, window);
    if (fits_) window = Select(Reshape(fits_, {}), window, old);
    return is_whole ? window : DynamicUpdateSlice(x_, window, position);
  }

  // The axes that every window covers wholly go last, and move as rows.
  Value WriteWindows() const {
    const Ints addressed = Range(x_.rank()).Filter(
        [&](int64_t axis) { return starts_[axis] || window_[axis] != x_.dim(axis); });
    const Ints perm = addressed + OtherAxes(addressed, x_.rank());
    const Ints spans = addressed.Filter([&](int64_t axis) { return window_[axis] != 1; });
    const auto over_spans = [&](Value x) { return Reshape(x, x.shape() + Dims(spans.size(), 1)); };
    const Values coordinates = addressed.Map([&](int64_t axis) {
      const Value start =
          starts_[axis] ? over_spans(starts_[axis]) : DimScalar(x_.graph(), kI32, 0);
      if (!spans.Contains(axis)) return start;
      return start + Iota(x_.graph(), kI32, window_[axis], spans.IndexOf(axis), spans.size());
    });
    const Value x = Transpose(x_, perm);
    const Ints window_perm = perm.Map([&](int64_t axis) { return axis + batch_.size(); });
    const Value updates = Reshape(Transpose(updates_, Range(batch_.size()) + window_perm),
                                  batch_ + window_.Pick(spans) + x.shape().Sub(addressed.size()));
    const Value keep = fits_ ? over_spans(fits_) : Value();
    Value result = Scatter(x, coordinates, updates, combiner_, keep);
    if (PropagatesNan()) {
      const Value zero = Scalar(x, 0);
      const Value nans = Scatter(Broadcast(zero, x.shape()), coordinates,
                                 Select(IsNan(updates), updates, zero), Combiner::kAdd, keep);
      result = Select(Equal(nans, zero), result, nans);
    }
    return Transpose(result, Inverse(perm));
  }

  Value x_, updates_;
  Combiner combiner_;
  Dims batch_, window_;
  // Where the windows start on each axis of the operand, once moved to fit. No value stands for 0.
  Values starts_;
  // Which windows fit without being moved. No value if all do.
  Value fits_;
};

Value TranslateScatter(Operation& op) {
  Require(op.operands().size() == 3, "scattering into several arrays is not supported");
  if (op[0].shape().Contains(0) || op[2].shape().Contains(0)) {
    op.IgnoreAllAttributes();
    return op[0];
  }
  return ScatterTranslation(op).Build();
}

}  // namespace

List<OpRow> ScatterOps() {
  return {{"scatter", kVariadic, TranslateScatter,
           "of one array: set, add, subtract, multiply (not 64-bit integers), max and min"}};
}

}  // namespace liteconv::xla
