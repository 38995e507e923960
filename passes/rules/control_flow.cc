#include "passes/rules/control_flow.h"

#include <algorithm>

#include "ir/base/limits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/noise.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"
#include "passes/kernels/runtimes.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"
#include "passes/match.h"
#include "passes/rules/loops.h"

namespace liteconv {
namespace {

Ints UsedResults(const Node& node) {
  return Range(node.results().size()).Filter([&](int64_t i) {
    return !node.result(i).uses().empty();
  });
}

// `values` stand for the results at `positions`. The others are unused, so anything will do.
Rewrite Replacing(const Node& node, const Ints& positions, const Values& values) {
  Values all =
      node.results().Map([](Value result) { return Filled(result.graph(), result.type(), 0); });
  for (int64_t i = 0; i < positions.size(); ++i) all[positions[i]] = values[i];
  return Rewrite(all);
}

// Whether the subgraphs can do without an operand from `first` on, which is their input `input`.
bool HasNeedlessCapture(const Node& node, int64_t first, int64_t first_input) {
  const Values captures = node.operands().Sub(first);
  return Range(captures.size()).Any([&](int64_t i) {
    const Value value = captures[i];
    return IsWeight(value) || value.DefinedBy(ops::kDims) || captures.IndexOf(value) != i ||
           node.attrs().subgraphs().All([&](const Subgraph& subgraph) {
             const Node& input = *subgraph->inputs()[first_input + i];
             return input.result().uses().empty();
           });
  });
}

Rewrite FoldBranch(const Node& branch) {
  const std::optional<double> truth = SplatOf(branch.operand(0));
  if (!truth) return Decline("the condition is not constant");
  const Ints used = UsedResults(branch);
  const Graph& taken = *branch[*truth != 0 ? kThen : kElse];
  return Replacing(branch, used, Inline(branch.graph(), taken, branch.operands().Sub(1), used));
}

// Drops unused results and operands, and moves constants inside.
Rewrite PruneBranch(const Node& branch) {
  const Ints used = UsedResults(branch);
  if (used.size() == branch.results().size() && !HasNeedlessCapture(branch, 1, 0)) {
    return Decline("it needs all that it takes and yields");
  }
  const auto copy = [&](const Key<Subgraph>& which) {
    return
        [&](Graph& inner) { return Inline(inner, *branch[which], branch.operands().Sub(1), used); };
  };
  return Replacing(branch, used, If(branch.operand(0), copy(kThen), copy(kElse)));
}

// Whether running the node on values that it was not meant for cannot fail the whole run.
bool IsHarmless(const Node* node) {
  const bool divides = node->Is(ops::kDiv) || node->Is(ops::kFloorDiv) ||
                       node->Is(ops::kFloorMod) || node->Is(ops::kPow);
  if (node->Is(ops::kOutput)) return IsStatic(node->operand(0).shape());
  return !node->op().Has(kIndexed) && !node->Is(ops::kWhile) && !node->op().Has(kSizedByValues) &&
         !(divides && !IsFloat(node->type().dtype) && node->operand(1).constant() == nullptr);
}

// if(c, f, g) -> select(c, f(), g())
Rewrite BranchAsSelect(const Node& branch) {
  if (!SubgraphsOf(*branch[kThen]).empty() || !SubgraphsOf(*branch[kElse]).empty() ||
      !(branch[kThen]->InOrder() + branch[kElse]->InOrder()).All(IsHarmless) ||
      !branch.results().All([](Value result) { return IsStatic(result.shape()); })) {
    return Decline("a branch could fail where it is not taken, or has a dynamic shape");
  }
  const Values yes = Inline(branch.graph(), *branch[kThen], branch.operands().Sub(1));
  const Values no = Inline(branch.graph(), *branch[kElse], branch.operands().Sub(1));
  const Value condition = Reshape(branch.operand(0), {});
  return Rewrite(
      Range(yes.size()).Map([&](int64_t i) { return Select(condition, yes[i], no[i]); }));
}

// The loop's operands with `values` in place of the states `kept`.
Values WithStates(const Node& loop, const Ints& kept, const Values& values) {
  Values arguments = loop.operands();
  for (int64_t i = 0; i < kept.size(); ++i) arguments[kept[i]] = values[i];
  return arguments;
}

// The first state that always equals this one.
int64_t FirstEqual(const Node& loop, int64_t state) {
  for (int64_t other = 0; other < state; ++other) {
    if (loop.operand(other) != loop.operand(state)) continue;
    if (NextState(loop, other) == NextState(loop, state) ||
        (IsCounter(loop, other) && IsCounter(loop, state))) {
      return other;
    }
  }
  return state;
}

// The same for a loop, which also loses the states that never change or that equal another.
Rewrite PruneLoop(const Node& loop) {
  const Ints needed = NeededStates(loop, UsedResults(loop));
  const Ints firsts = needed.Map([&](int64_t state) { return FirstEqual(loop, state); });
  const Ints kept =
      Range(StateCount(loop)).Filter([&](int64_t state) { return firsts.Contains(state); });
  const bool is_lean = kept.size() == StateCount(loop) && kept.All([&](int64_t state) {
    return NextState(loop, state) != InBody(loop, state);
  });
  if (is_lean && !HasNeedlessCapture(loop, StateCount(loop), StateCount(loop))) {
    return Decline("it needs all that it takes and yields");
  }
  const Ints sources = firsts.Map([&](int64_t state) { return kept.IndexOf(state); });
  const auto arguments = [&](const Values& state) {
    return WithStates(loop, needed, state.Pick(sources));
  };
  const Values last = While(
      loop.operands().Pick(kept),
      [&](Graph& inner, const Values& state) {
        return Inline(inner, *loop[kCondition], arguments(state))[0];
      },
      [&](Graph& inner, const Values& state) {
        return Inline(
            inner, *loop[kBody], arguments(state),
            needed.Pick(Range(kept.size()).Map([&](int64_t i) { return sources.IndexOf(i); })));
      });
  return Replacing(loop, needed, last.Pick(sources));
}

// Runs the part of the loop that its condition depends on, as long as that is constant.
std::optional<int64_t> TripCount(const Node& loop, int64_t most) {
  const Ints kept = NeededStates(loop, {});
  Graph trial("trial", loop.graph());
  Values arguments = loop.operands();
  for (int64_t count = 0; count <= most; ++count) {
    const std::optional<double> truth = SplatOf(Inline(trial, *loop[kCondition], arguments)[0]);
    if (!truth) break;
    if (*truth == 0) return count;
    arguments = WithStates(loop, kept, Inline(trial, *loop[kBody], arguments, kept));
  }
  return std::nullopt;
}

Rewrite UnrollLoop(const Node& loop, int64_t most) {
  const std::optional<int64_t> count = TripCount(loop, most);
  if (!count) return Decline("it runs too often, or how often is not known");
  // Each copy of a node with a seed would draw the same numbers.
  if (*count > 1 && !(RandomNodesOf(*loop[kBody]) + RandomNodesOf(*loop[kCondition])).empty()) {
    return Decline("it draws random numbers");
  }
  const Ints states = Range(StateCount(loop));
  Values arguments = loop.operands();
  for (int64_t i = 0; i < *count; ++i) {
    arguments = WithStates(loop, states, Inline(loop.graph(), *loop[kBody], arguments));
  }
  return Replacing(loop, states, arguments.Pick(states));
}

// Whether the loop keeps to the static shapes and the types that the runtime needs.
bool RunsAsLoop(const Node& loop, const Runtime& runtime) {
  const auto fits = [&](Value value) {
    return IsStatic(value.shape()) && !Contains(runtime.avoided_types, value.dtype());
  };
  return !Lacks(runtime, *KernelFor(loop)) && loop.operands().All(fits) &&
         loop[kBody]->InOrder().All([](const Node* node) {
           return node->results().All([](Value result) { return IsStatic(result.shape()); });
         });
}

// Unrolled steps can be quantized and run on an NPU, but each of their ops takes room in the file.
// They may take a little, or with `by_weights` a share of what the body's weights take.
int64_t MostTrips(const Node& loop, const Runtime& runtime, bool by_weights) {
  constexpr double kBytesPerOp = 250;
  constexpr double kLittle = 16 << 10;
  constexpr double kShareOfWeights = 0.25;
  if (!runtime.unrolls_loops) return 1;
  if (!RunsAsLoop(loop, runtime)) return limits::kUnrolled;
  double ops = 1;
  double weights = 0;
  for (const Node* node : loop[kBody]->InOrder()) {
    if (node->Is(ops::kConstant)) weights += node->type().EstimatedBytes();
    if (!node->operands().empty() && !node->Is(ops::kOutput)) ++ops;
  }
  const double room = std::max(kLittle, by_weights ? kShareOfWeights * weights : 0);
  return static_cast<int64_t>(std::clamp<double>(room / (ops * kBytesPerOp), 1, limits::kUnrolled));
}

Rule UnrollRule(const Platform& platform, bool by_weights) {
  return {"unroll-loop", {&ops::kWhile}, [=](const Node& loop) {
            return UnrollLoop(loop, MostTrips(loop, RuntimeOf(platform.target), by_weights));
          }};
}

// An update of whole rows at a fixed place.
struct Rows {
  int64_t begin;
  Value values;
};

std::optional<Rows> AsRows(const Node* update) {
  if (update == nullptr || !update->Is(ops::kDynamicUpdateSlice) || update->type().rank() == 0)
    return std::nullopt;
  const Value values = update->operand(1);
  const Tensor* position = update->operand(2).constant();
  if (position == nullptr || !IsStatic({values.dim(0), update->shape()[0]}) ||
      values.shape().Sub(1) != update->shape().Sub(1)) {
    return std::nullopt;
  }
  const int64_t last = (update->shape()[0] - values.dim(0)).size();
  return Rows{std::clamp<int64_t>(position->values<int64_t>()[0], 0, last), values};
}

// What an unrolled loop leaves of its stacked rows: a chain of updates that overwrites everything.
Rewrite UpdatesAsConcat(const Node& last) {
  if (last.operand(1).type() == last.type()) return last.operand(1);
  const Node* user = OnlyUser(last.result());
  if (AsRows(user) && user->operand(0) == last.result()) return Decline("the chain goes on");
  List<Rows> parts;
  for (const Node* update = &last; const std::optional<Rows> rows = AsRows(update);
       update = update->operand(0).DefinedBy(ops::kDynamicUpdateSlice)) {
    parts.push_back(*rows);
  }
  std::ranges::stable_sort(parts, {}, &Rows::begin);
  Dim end = 0;
  for (const Rows& part : parts) {
    if (part.begin != end) return Decline("the updates overlap or leave a gap");
    end = end + part.values.dim(0);
  }
  if (parts.empty() || end != last.shape()[0]) return Decline("some rows stay as they were");
  return Concat(parts.Map([](const Rows& part) { return part.values; }), 0);
}

}  // namespace

Rules FlatteningRules(const Platform& platform) {
  const Runtime& runtime = RuntimeOf(platform.target);
  const Rules rules = {
      {"branch-as-select", OpsSubstitutedOn(platform, "branch-as-select"), BranchAsSelect}};
  return runtime.unrolls_loops ? rules + Rules{UnrollRule(platform, true)} : rules;
}

Rules ControlFlowRules(const Platform& platform) {
  return {
      {"fold-branch", {&ops::kIf}, FoldBranch},
      {"prune-branch", {&ops::kIf}, PruneBranch},
      {"prune-loop", {&ops::kWhile}, PruneLoop},
      UnrollRule(platform, false),
      {"updates-as-concat", {&ops::kDynamicUpdateSlice}, UpdatesAsConcat},
  };
}

}  // namespace liteconv
