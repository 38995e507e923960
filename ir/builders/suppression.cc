#include "ir/builders/suppression.h"

#include <cfloat>
#include <cmath>

#include "ir/builders/functions.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/search.h"
#include "ir/ops/sizes.h"

namespace liteconv {
namespace {

using enum DType;

Value Threshold(Value value) { return Cast(Reshape(value, {}), kF32); }

// How many of `boxes` can survive. At least one, so that no kernel meets an empty tensor.
Dim Room(const Suppression& settings, Dim boxes) {
  const std::optional<Dim> known = KnownDim(settings.most);
  return Max(Min(known ? *known : AsSizes(Clamp(settings.most, 0, INT32_MAX))[0], boxes), 1);
}

Value AtMost(Value count, const Suppression& settings) {
  return Min(count, Cast(Clamp(Reshape(settings.most, {}), 0, INT32_MAX), kI32));
}

// As f32. If there may be no box, one is added that never survives.
std::pair<Value, Value> Candidates(Value boxes, Value scores) {
  Require(scores.rank() == 1 && AreCompatible(boxes.type(), {boxes.dtype(), {scores.dim(0), 4}}),
          "it takes boxes of four coordinates and a score for each");
  boxes = Cast(Reshape(boxes, {scores.dim(0), 4}), kF32);
  scores = Cast(scores, kF32);
  if (scores.dim(0).lowest() > 0) return {boxes, scores};
  Graph& graph = boxes.graph();
  return {Concat({boxes, Filled(graph, {kF32, {1, 4}}, 0)}, 0),
          Concat({scores, Filled(graph, {kF32, {1}}, -INFINITY)}, 0)};
}

Value Corner(Value boxes, int64_t which) { return SliceAxis(boxes, -1, 2 * which, 2); }
Value Area(Value sides) { return Reduce(ops::kProd, sides, {-1}, false); }

// Boxes that overlap neither each other nor any real one.
Value RemoteBoxes(Graph& graph, Dim count) {
  constexpr double kFar = 0x1p60;
  const auto row = [&](const List<double>& values) {
    return Constant(graph, Tensor::Of(kF32, {4}, values));
  };
  return Iota(graph, kF32, count, 0, 2) * row({1, 0, 1, 0}) + row({0, kFar, 1, 2 * kFar});
}

// The next float. The kernel also drops a box whose overlap equals its threshold.
Value JustAbove(Value overlap) {
  // Of any float, this is between a half and one and a half of its last place.
  constexpr double kLastPlace = 0x1.4p-24;
  return Clamp(overlap + Abs(overlap) * kLastPlace, FLT_MIN, 1);
}

// Of each of `boxes` with `box`.
Value Overlaps(Value boxes, Value box) {
  const auto low = [](Value each) { return Min(Corner(each, 0), Corner(each, 1)); };
  const auto high = [](Value each) { return Max(Corner(each, 0), Corner(each, 1)); };
  const auto area = [&](Value each) { return Area(high(each) - low(each)); };
  const Value shared = Area(Relu(Min(high(boxes), high(box)) - Max(low(boxes), low(box))));
  return shared / Clamp(area(boxes) + area(box) - shared, FLT_MIN, INFINITY);
}

}  // namespace

Value Survivors::Mask() const {
  return Less(Iota(count.graph(), kI32, indices.dim(-1)), Unsqueeze(count, {-1}));
}

// The kernel takes equal scores in any order, so it gets ranks instead. It also keeps a box again
// and again unless that box suppresses itself, so one that can suppress nothing gets a stand-in.
Survivors Suppress(Value boxes, Value scores, const Suppression& settings) {
  Graph& graph = boxes.graph();
  std::tie(boxes, scores) = Candidates(boxes, scores);
  const Dim size = scores.dim(0);
  const Value overlap = Threshold(settings.overlap);
  const Value zero = Scalar(scores, 0);
  const Value can_suppress = And(Greater(Abs(Area(Corner(boxes, 1) - Corner(boxes, 0))), zero),
                                 Less(overlap, Scalar(overlap, 1)));
  boxes = Select(Unsqueeze(can_suppress, {1}), boxes, RemoteBoxes(graph, size));
  const Value passes = Greater(scores, Threshold(settings.score));
  const Value order = Extremes(Select(passes, scores, Scalar(scores, -INFINITY)), size, true)[1];
  const Value passing = Cast(Sum(Cast(passes, kI32), {0}, false), kF32);
  const Values kept =
      BuildAll(graph, ops::kNonMaxSuppression,
               {Gather(boxes, order, 0), -Iota(graph, kF32, size), JustAbove(overlap), -passing},
               {kShape({Room(settings, size)})});
  return {Gather(order, kept[0], 0), AtMost(kept[1], settings)};
}

Survivors SuppressPerClass(Value boxes, Value scores, const Suppression& settings) {
  Require(boxes.rank() == 4 && scores.rank() == 3, "its boxes or its scores have the wrong rank");
  Graph& graph = boxes.graph();
  const Dims lanes = {Unify(boxes.dim(0), scores.dim(0)), scores.dim(1)};
  const Dim sharing = boxes.dim(1) == 1 ? lanes[1] : 1;
  if (boxes.dim(1) != 1) Unify(boxes.dim(1), lanes[1]);
  const Dim room = Room(settings, scores.dim(2));
  const Value sets = Reshape(boxes, Dims{boxes.dim(0) * boxes.dim(1)} + boxes.shape().Sub(2));
  const auto suppress = [&](Graph& body, const Values& lane) -> Values {
    const Value set = FloorDiv(lane[0], DimScalar(body, kI32, sharing));
    const Survivors kept = Suppress(RowAt(body.Capture(sets), set), lane[1],
                                    {DimScalar(body, kI32, room), body.Capture(settings.overlap),
                                     body.Capture(settings.score)});
    return {Reshape(kept.indices, {room}), kept.count};
  };
  const Dim count = Product(lanes);
  const Values kept =
      count == 1
          ? suppress(graph, {DimScalar(graph, kI32, 0), Flatten(scores)})
          : Scan(graph, count, {},
                 {Iota(graph, kI32, count), Reshape(scores, {count, scores.dim(2)})}, suppress);
  return {Reshape(kept[0], lanes + Dims{room}), AtMost(Reshape(kept[1], lanes), settings)};
}

// A loop, since the kernel would drop a box that coincides with a kept one.
Survivors SuppressSoftly(Value boxes, Value scores, const Suppression& settings, double sigma) {
  enum State { kFound, kLeft, kIndices, kScores };
  Graph& graph = boxes.graph();
  std::tie(boxes, scores) = Candidates(boxes, scores);
  const Dim room = Room(settings, scores.dim(0));
  const Value least = Threshold(settings.score);
  const auto passes = [&](Value each) { return Greater(each, each.graph().Capture(least)); };
  const auto only = [](Value mask, Value each) {
    return Select(mask, each, Scalar(each, -INFINITY));
  };
  const auto goes_on = [&](Graph& body, const Values& state) {
    return And(Less(state[kFound], DimScalar(body, kI32, room)),
               Reduce(ops::kAny, passes(state[kLeft]), {0}, false));
  };
  const auto keep_best = [&](Graph& body, const Values& state) -> Values {
    const Value left = state[kLeft];
    const Value best = ArgReduce(ops::kArgMax, left, 0, kI32);
    const Value all = body.Capture(boxes);
    const Value lowered = left * Exp(Square(Overlaps(all, RowAt(all, best))) * (-0.5 / sigma));
    const Value stays = And(passes(left), NotEqual(Iota(body, kI32, left.dim(0)), best));
    return {state[kFound] + 1, only(stays, lowered), WithRow(state[kIndices], state[kFound], best),
            WithRow(state[kScores], state[kFound], RowAt(left, best))};
  };
  const Values last = While({DimScalar(graph, kI32, 0), only(passes(scores), scores),
                             Filled(graph, {kI32, {room}}, 0), Filled(graph, {kF32, {room}}, 0)},
                            goes_on, keep_best);
  return {last[kIndices], AtMost(last[kFound], settings), last[kScores]};
}

}  // namespace liteconv
