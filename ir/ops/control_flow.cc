#include "ir/ops/control_flow.h"

#include <map>
#include <mutex>

#include "ir/base/context.h"
#include "ir/base/limits.h"
#include "ir/evaluate/evaluator.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

const Type kTruth{DType::kBool, {}};

Types TypesOf(const Values& values) {
  return values.Map([](Value value) { return value.type(); });
}

void RequireAlike(const Types& actual, const Types& expected, std::string_view what) {
  const bool fits = actual.size() == expected.size() && Range(actual.size()).All([&](int64_t i) {
    return AreCompatible(actual[i], expected[i]);
  });
  Require(fits, what, " are ", actual, ", not ", expected);
}

// A quantized input or output is passed as the integers that hold it.
void RequireInterface(const Graph& subgraph, const Types& inputs, const Types& outputs) {
  InContext(
      [&] { return Cat("subgraph ", Quote(subgraph.name())); },
      [&] {
        RequireAlike(subgraph.inputs().Map([](const Node* node) { return node->type().Held(); }),
                     inputs, "its inputs");
        RequireAlike(
            subgraph.outputs().Map([](const Node* node) { return node->operand(0).type().Held(); }),
            outputs, "its outputs");
      });
}

bool IsTrue(const Tensor& truth) { return truth.values<int64_t>()[0] != 0; }

// How often a loop runs that only counts up to a bound. 0 for any other loop.
double CountedTrips(const Arguments<Tensor>& loop) {
  const Graph& condition = *loop[kCondition];
  const Graph& body = *loop[kBody];
  const Node* less = condition.outputs()[0]->operand(0).DefinedBy(ops::kLess);
  if (less == nullptr || !IsInteger(less->operand(0).dtype())) return 0;
  const int64_t states = body.outputs().size();
  const int64_t counter = condition.inputs().IndexOf(&less->operand(0).node());
  const int64_t bound = condition.inputs().IndexOf(&less->operand(1).node());
  if (counter < 0 || counter >= states) return 0;
  const Node* step = body.outputs()[counter]->operand(0).DefinedBy(ops::kAdd);
  if (step == nullptr || step->operand(0) != body.inputs()[counter]->result() ||
      SplatOf(step->operand(1)) != 1) {
    return 0;
  }
  const std::optional<double> first = loop[counter].Splat();
  const std::optional<double> end =
      bound >= states ? loop[bound].Splat() : SplatOf(less->operand(1));
  return first && end ? *end - *first : 0;
}

void RequireFewTrips(double trips) {
  Require(trips <= limits::kIterations, Code::kOverLimit,
          "the loop runs more often than the limit of ", limits::kIterations);
}

List<Tensor> EvaluateControlFlow(const Op& op, const TensorArgs& args) {
  return RunControlFlow(op, args, [&](const Graph& subgraph, const List<Tensor>& inputs) {
    return Evaluate(subgraph, inputs, nullptr, nullptr, args.size_of);
  });
}

}  // namespace

List<Tensor> RunControlFlow(const Op& op, const Arguments<Tensor>& args,
                            const SubgraphRunner& run) {
  if (&op == &ops::kIf) return run(*args[IsTrue(args[0]) ? kThen : kElse], args.operands.Sub(1));
  const int64_t count = args[kTypes].size();
  RequireFewTrips(CountedTrips(args));
  List<Tensor> values = args.operands;
  for (int64_t i = 0; IsTrue(run(*args[kCondition], values)[0]); ++i) {
    RequireFewTrips(static_cast<double>(i + 1));
    values = run(*args[kBody], values) + values.Sub(count);
  }
  return values.Sub(0, count);
}

namespace ops {

const Op kIf({
    .name = "if",
    .operands = kVariadic,
    .keys = {&kTypes, &kThen, &kElse},
    .traits = kSizedByValues,
    .infer =
        [](const TypeArgs& args) {
          Require(args[0] == kTruth, "the condition is ", args[0], ", not a bool scalar");
          RequireInterface(*args[kThen], args.operands.Sub(1), args[kTypes]);
          RequireInterface(*args[kElse], args.operands.Sub(1), args[kTypes]);
          return args[kTypes];
        },
    .evaluate = [](const TensorArgs& args) { return EvaluateControlFlow(kIf, args); },
});

const Op kWhile({
    .name = "while",
    .operands = kVariadic,
    .keys = {&kTypes, &kCondition, &kBody},
    .traits = kSizedByValues,
    .infer =
        [](const TypeArgs& args) {
          RequireAlike(args.operands.Sub(0, args[kTypes].size()), args[kTypes],
                       "the first operands");
          RequireInterface(*args[kCondition], args.operands, {kTruth});
          RequireInterface(*args[kBody], args.operands, args[kTypes]);
          return args[kTypes];
        },
    .evaluate = [](const TensorArgs& args) { return EvaluateControlFlow(kWhile, args); },
});

}  // namespace ops

namespace {

Value AsTruth(Value condition) {
  Require(condition.dtype() == DType::kBool && MayEqual(Product(condition.shape()), 1),
          "the condition is ", condition.type(), ", not one bool");
  return Reshape(condition, {});
}

Values CaptureAll(Graph& graph, const Values& values) {
  return values.Map([&](Value value) { return graph.Capture(value); });
}

void AddOutputs(Graph& graph, const Values& values) {
  for (const Value value : values) graph.AddOutput(Cat("out", graph.outputs().size()), value);
}

// Makes `second`, which has to be built after `first`, start with the same captures.
void CaptureAlike(const Graph& first, Graph& second) { CaptureAll(second, first.captured()); }

// Completes two subgraphs of one node, and returns what they capture.
Values Finish(Graph& first, Graph& second) {
  CaptureAlike(second, first);
  Values captured = first.captured();
  for (Graph* graph : {&first, &second}) {
    graph->Detach();
    graph->EraseUnused();
  }
  return captured;
}

// The type of a value that may be an `a` or a `b`. Sizes that differ are added to `fresh`.
Type Either(Graph& graph, const Type& a, const Type& b, Dims& fresh) {
  Require(a.dtype == b.dtype && a.rank() == b.rank(), "a value may be ", a, " or ", b,
          ", but its element type and rank have to be known");
  Type type = a;
  for (int64_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] == b.shape[axis] || fresh.Contains(a.shape[axis])) continue;
    type.shape[axis] = fresh.emplace_back(graph.NewSize());
  }
  return type;
}

// What changes in a loop: the positions of values, and of sizes the position and the axis.
struct Changes {
  Ints values;
  List<std::pair<int64_t, int64_t>> sizes;
};

// By the loop's address in its source and the outline of its values.
struct KnownChanges {
  std::mutex mutex;
  std::map<std::pair<const void*, List<Ints>>, Changes> by_loop;
};

// Finds a loop's state and its types by building the body on ever weaker assumptions. At first
// nothing is assumed to change.
class Loop {
 public:
  explicit Loop(const Values& initial)
      : graph_(initial[0].graph()), initial_(initial), types_(TypesOf(initial)) {}

  Changes changes() const {
    Changes found{state_};
    for (const int64_t i : state_) {
      for (int64_t axis = 0; axis < types_[i].rank(); ++axis) {
        if (fresh_.Contains(types_[i].shape[axis])) found.sizes.emplace_back(i, axis);
      }
    }
    return found;
  }

  void Assume(const Changes& changes) {
    state_ = changes.values;
    for (const auto& [i, axis] : changes.sizes) {
      types_[i].shape[axis] = fresh_.emplace_back(graph_.NewSize());
    }
  }

  Values Build(const ConditionBuilder& condition, const BodyBuilder& step) {
    Subgraph body;
    while (body == nullptr) body = TryBody(step);
    if (state_.empty()) return initial_;
    const Subgraph test = std::make_shared<Graph>("condition", graph_);
    AddStateInputs(*test);
    CaptureAlike(*body, *test);
    AddOutputs(*test, {AsTruth(test->Capture(condition(*test, ValuesIn(*test))))});
    const Values operands = initial_.Pick(state_) + Finish(*body, *test);
    const Values last = BuildSized(ops::kWhile, operands, {kCondition(test), kBody(body)},
                                   types_.Pick(state_), fresh_);
    Values results = initial_;
    for (int64_t i = 0; i < state_.size(); ++i) results[state_[i]] = last[i];
    return results;
  }

 private:
  void AddStateInputs(Graph& subgraph) const {
    for (const int64_t i : state_)
      subgraph.AddInput(Cat("in", subgraph.inputs().size()), types_[i]);
  }

  Values ValuesIn(Graph& subgraph) const {
    return Range(initial_.size()).Map([&](int64_t i) {
      const int64_t position = state_.IndexOf(i);
      return position < 0 ? subgraph.Capture(initial_[i]) : subgraph.inputs()[position]->result();
    });
  }

  // Null if the body broke an assumption.
  Subgraph TryBody(const BodyBuilder& step) {
    Subgraph body = std::make_shared<Graph>("body", graph_);
    AddStateInputs(*body);
    const Values before = ValuesIn(*body);
    const Values after = CaptureAll(*body, step(*body, before));
    Require(after.size() == before.size(), "the loop's body takes ", before.size(),
            " values, but yields ", after.size());
    const int64_t weakenings = state_.size() + fresh_.size();
    for (int64_t i = 0; i < after.size(); ++i) {
      if (after[i] != before[i] && !state_.Contains(i)) state_ = Sorted(state_ + Ints{i});
      types_[i] = Either(graph_, types_[i], after[i].type(), fresh_);
    }
    if (state_.size() + fresh_.size() != weakenings) return nullptr;
    AddOutputs(*body, after.Pick(state_));
    return body;
  }

  Graph& graph_;
  Values initial_;
  // The positions of the values that change.
  Ints state_;
  Types types_;
  Dims fresh_;
};

}  // namespace

Values If(Value condition, const BranchBuilder& then_branch, const BranchBuilder& else_branch) {
  Graph& graph = condition.graph();
  condition = AsTruth(condition);
  if (const Tensor* known = condition.constant()) {
    return CaptureAll(graph, (IsTrue(*known) ? then_branch : else_branch)(graph));
  }
  const Subgraph first = std::make_shared<Graph>("then", graph);
  const Values if_true = CaptureAll(*first, then_branch(*first));
  const Subgraph second = std::make_shared<Graph>("else", graph);
  CaptureAlike(*first, *second);
  const Values if_false = CaptureAll(*second, else_branch(*second));
  Require(if_true.size() == if_false.size(), "one branch yields ", if_true.size(),
          " values, and the other ", if_false.size());
  if (if_true.empty()) return {};
  AddOutputs(*first, if_true);
  AddOutputs(*second, if_false);
  Dims fresh;
  const Types types = Range(if_true.size()).Map([&](int64_t i) {
    return Either(graph, if_true[i].type(), if_false[i].type(), fresh);
  });
  return BuildSized(ops::kIf, Values{condition} + Finish(*first, *second),
                    {kThen(first), kElse(second)}, types, fresh);
}

// NOLINTBEGIN(misc-no-recursion): each level halves the branches.
namespace {

// Takes the last branch for a greater index.
Values CaseFrom(Value index, int64_t first, const List<BranchBuilder>& branches) {
  if (branches.size() == 1) return CaptureAll(index.graph(), branches[0](index.graph()));
  const int64_t half = branches.size() / 2;
  return If(
      Less(index, Scalar(index, static_cast<double>(first + half))),
      [&](Graph& inner) { return CaseFrom(inner.Capture(index), first, branches.Sub(0, half)); },
      [&](Graph& inner) {
        return CaseFrom(inner.Capture(index), first + half, branches.Sub(half));
      });
}

}  // namespace
// NOLINTEND(misc-no-recursion)

Values Case(Value index, const List<BranchBuilder>& branches) {
  Require(!branches.empty() && IsInteger(index.dtype()), "a case needs an integer and a branch");
  const Value last = Scalar(index, static_cast<double>(branches.size() - 1));
  return CaseFrom(Select(Less(index, Scalar(index, 0)), last, index), 0, branches);
}

Values While(const Values& initial, const ConditionBuilder& condition, const BodyBuilder& body,
             const void* source) {
  if (initial.empty()) return {};
  Graph& graph = initial[0].graph();
  Graph trial("condition", graph);
  if (SplatOf(condition(trial, CaptureAll(trial, initial))) == 0) return initial;
  Loop loop(initial);
  // What held for one call of a function may be too weak an assumption for another, so only a loop
  // that would be built very often relies on it.
  constexpr int64_t kMostLevelsRepeated = 2;
  if (source == nullptr || graph.depth() < kMostLevelsRepeated) return loop.Build(condition, body);

  const std::pair key(source, initial.Map([](Value each) {
    return each.shape().Map([](Dim dim) { return dim.is_static() ? dim.size() : -1; });
  }));
  auto& [mutex, by_loop] = Context::Current().table<KnownChanges>();
  std::unique_lock lock(mutex);
  loop.Assume(by_loop[key]);
  lock.unlock();
  Values results = loop.Build(condition, body);
  lock.lock();
  by_loop[key] = loop.changes();
  return results;
}

Value RowAt(Value rows, Value index) { return Gather(rows, Reshape(index, {}), 0); }

Value WithRow(Value rows, Value index, Value row) {
  // The runtime prepares a loop's body even if it never runs, and cannot update what is empty.
  if (rows.dim(0).lowest() <= 0) {
    const Value positions = Iota(rows.graph(), DType::kI32, rows.dim(0), 0, rows.rank());
    return Select(Equal(positions, Reshape(Cast(index, DType::kI32), {})), Unsqueeze(row, {0}),
                  rows);
  }
  const Value position = Reshape(Cast(index, DType::kI32), {1});
  return DynamicUpdateSlice(rows, Unsqueeze(row, {0}), Pad(position, {0}, {row.rank()}));
}

Values Scan(Graph& graph, Dim count, const Values& initial, const Values& sequences,
            const BodyBuilder& step, bool backwards) {
  const int64_t states = initial.size();
  // A step on values that are not known tells the rows' types.
  Graph trial("step", graph);
  const auto unknown = [&](const Type& type) {
    return trial.AddInput(Cat(trial.inputs().size()), type);
  };
  Types arguments = TypesOf(initial);
  for (const Value each : sequences) arguments.push_back({each.dtype(), each.shape().Sub(1)});
  const Values yielded = step(trial, arguments.Map(unknown));
  const Values stacks = TypesOf(yielded.Sub(states)).Map([&](const Type& row) {
    for (const Dim symbol : SymbolsOf(row.shape)) {
      Require(trial.DefinitionOf(symbol) == nullptr, "the rows that the loop yields, ", row,
              ", have a size that depends on values");
    }
    return Filled(graph, {row.dtype, Dims{count} + row.shape}, 0);
  });

  const auto condition = [&](Graph& inner, const Values& state) {
    return Less(state[0], DimScalar(inner, DType::kI32, count));
  };
  const auto body = [&](Graph& inner, const Values& state) {
    const Value index = backwards ? DimScalar(inner, DType::kI32, count - 1) - state[0] : state[0];
    const Values rows =
        sequences.Map([&](Value each) { return RowAt(inner.Capture(each), index); });
    Values next = CaptureAll(inner, step(inner, state.Sub(1, 1 + states) + rows));
    for (int64_t i = states; i < next.size(); ++i) next[i] = WithRow(state[1 + i], index, next[i]);
    return Values{state[0] + 1} + next;
  };
  return While(Values{Filled(graph, {DType::kI32, {}}, 0)} + initial + stacks, condition, body)
      .Sub(1);
}

}  // namespace liteconv
