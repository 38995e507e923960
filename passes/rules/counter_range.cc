// Uses the range of a loop's counter. XLA clamps every index, and JAX wraps negative ones, which
// hides that a loop takes each row once.
#include "absl/container/flat_hash_map.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/inline.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "passes/rules/control_flow.h"
#include "passes/rules/loops.h"

namespace liteconv {
namespace {

// A value that is `first + slope * counter`. Doubles hold every i32 exactly, and cannot overflow.
struct Line {
  double first = 0, slope = 0;

  Line operator+(Line other) const { return {first + other.first, slope + other.slope}; }
  Line operator-(Line other) const { return {first - other.first, slope - other.slope}; }
};

class CounterRange {
 public:
  CounterRange(const Node& loop, int64_t count)
      : loop_(loop), last_(static_cast<double>(count - 1)) {
    for (int64_t i = 0; i < StateCount(loop) && !counter_; ++i) {
      if (IsCounter(loop, i) && loop.operand(i).dtype() == DType::kI32) counter_ = InBody(loop, i);
    }
    if (!counter_) return;
    lines_[counter_] = {0, 1};
    for (const Node* node : loop[kBody]->InOrder()) Follow(*node);
  }

  Rewrite Rebuild() const {
    if (simpler_.empty()) return Decline("the counter's range decides nothing");
    return Rewrite(RebuildLoop(loop_, [&](Graph& /*body*/, Value value, const CopyOf& copy_of) {
      const auto found = simpler_.find(value);
      return found == simpler_.end() ? Value()
                                     : Spell(found->second, copy_of(counter_), value.type());
    }));
  }

 private:
  static Value Spell(Line line, Value counter, const Type& type) {
    if (line.slope == 0) return Filled(counter.graph(), type, line.first);
    if (line.slope == -1) return Reshape(line.first - counter, type.shape);
    if (line.slope != 1) counter = counter * line.slope;
    return Reshape(line.first == 0 ? counter : counter + line.first, type.shape);
  }

  double Least(Line line) const { return line.first + std::min(line.slope * last_, 0.0); }
  double Most(Line line) const { return line.first + std::max(line.slope * last_, 0.0); }

  std::optional<Line> LineOf(Value value) const {
    if (value.dtype() != DType::kI32 || Product(value.shape()) != 1) return std::nullopt;
    if (const std::optional<double> constant = SplatOf(value)) return Line{*constant};
    const auto found = lines_.find(value);
    return found == lines_.end() ? std::nullopt : std::optional(found->second);
  }

  void Follow(const Node& node) {
    const int64_t count = node.operands().size();
    const std::optional<Line> a = count == 1 || count == 2 ? LineOf(node.operand(0)) : std::nullopt;
    if (a && node.Is(ops::kReshape)) lines_[node.result()] = *a;
    const std::optional<Line> b = count == 2 ? LineOf(node.operand(1)) : std::nullopt;
    if (!a || !b) return;
    const bool is_less = Most(*a - *b) < 0;
    const bool is_at_most = Most(*a - *b) <= 0;
    const bool is_at_least = Least(*a - *b) >= 0;
    if (node.Is(ops::kLess) && (is_less || is_at_least))
      simpler_[node.result()] = {is_less ? 1.0 : 0.0};
    if ((node.Is(ops::kMax) || node.Is(ops::kMin)) && (is_at_most || is_at_least)) {
      Record(node, node.Is(ops::kMin) == is_at_most ? *a : *b, true);
    }
    if (node.Is(ops::kAdd) || node.Is(ops::kSub)) {
      // JAX counts backwards as (n - i) - 1.
      Record(node, node.Is(ops::kAdd) ? *a + *b : *a - *b, a->slope == -1 && b->slope == 0);
    }
  }

  void Record(const Node& node, Line line, bool is_simpler) {
    if (Least(line) < INT32_MIN || Most(line) > INT32_MAX || std::abs(line.slope) > INT32_MAX)
      return;
    lines_[node.result()] = line;
    if (is_simpler) simpler_[node.result()] = line;
  }

  const Node& loop_;
  double last_;
  Value counter_;
  absl::flat_hash_map<Value, Line> lines_, simpler_;
};

Rewrite BoundCounter(const Node& loop) {
  const std::optional<Dim> limit = CounterLimit(loop);
  if (!limit || !limit->is_static() || limit->size() < 1) return Decline("it has no fixed bound");
  return CounterRange(loop, limit->size()).Rebuild();
}

}  // namespace

Rules CounterRules() { return {{"bound-counter", {&ops::kWhile}, BoundCounter}}; }

}  // namespace liteconv
