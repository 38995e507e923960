// Loop. Its body takes the iteration number, the condition and the carried values, and yields the
// condition, the carried values and a row of each scan output.
#include "converter/onnx/ops/op_table.h"
#include "ir/base/limits.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

Value OneElement(Value x, DType dtype, std::string_view role) {
  Require(x.dtype() == dtype && MayEqual(Product(x.shape()), 1), role, " is ", x.type(),
          ", not one ", dtype);
  return Reshape(x, {});
}

bool IsTrue(Value condition) { return SplatOf(condition) == 1; }

// Gathers the rows of a scan output in two values of the loop's state: the elements, and the shape
// of a row if that depends on values.
class ScanOutput {
 public:
  // `row` is from a trial of the body. `count` is the number of rows, if that is known.
  ScanOutput(Value row, std::optional<Dim> count) : row_(row.type()) {
    for (int64_t axis = 0; axis < row.rank(); ++axis) {
      const auto is_local = [&](Dim symbol) { return row.graph().DefinitionOf(symbol) != nullptr; };
      if (!row.dim(axis).symbols().Any(is_local)) continue;
      computed_axes_.push_back(axis);
      row_.shape[axis] = 0;
    }
    if (computed_axes_.empty()) count_ = count;
  }

  Values Initial(Graph& graph) const {
    // The runtime overlooks that a first axis grows from 0 to 1.
    const Dims shape = count_ ? Dims{*count_} + row_.shape : Dims{1, 0};
    return {Filled(graph, {row_.dtype, shape}, 0), ComputedSizes(graph, row_.shape)};
  }

  Values Next(const Values& state, Value index, Value row) const {
    if (count_) return {WithRow(state[0], index, Reshape(row, row_.shape)), state[1]};
    return {Concat({state[0], Reshape(row, {1, Product(row.shape())})}, 1),
            computed_axes_.empty() ? state[1] : ComputedSizes(row.graph(), row.shape())};
  }

  Value Result(const Values& state, Value iterations) const {
    if (count_) return state[0];
    Dims shape = row_.shape;
    const Dims computed = AsSizes(state[1]);
    for (int64_t i = 0; i < computed.size(); ++i) shape[computed_axes_[i]] = computed[i];
    return Reshape(state[0], AsSizes(iterations) + shape);
  }

 private:
  Value ComputedSizes(Graph& graph, const Dims& shape) const {
    return DimsVector(graph, DType::kI32, shape.Pick(computed_axes_));
  }

  Type row_;
  Ints computed_axes_;
  std::optional<Dim> count_;
};

class Loop {
 public:
  explicit Loop(Operation& op) : graph_(op.graph()), body_(op.BodyOf("body")) {
    Require(op.data().size() >= 2, "it lacks the inputs for the trip count and the condition");
    carried_ = op.data().Sub(2);
    Require(body_.output_count > std::max(carried_.size(), op.output_count()), "its body has ",
            body_.output_count, " outputs, too few for a condition, ", carried_.size(),
            " carried values and ", op.output_count(), " outputs");
    condition_ = op.Optional(1) ? OneElement(op[1], DType::kBool, "the condition")
                                : Filled(graph_, {DType::kBool, {}}, 1);
    if (op.Optional(0)) SetLimit(OneElement(op[0], DType::kI64, "the trip count"));
  }

  Data Build() const {
    if (carried_.All(Is<Value>)) return Data::From(AsWhile());
    const auto starts_empty = [](const Datum& each) {
      return Is<Value>(each) || (Is<Sequence>(each) && std::get<Sequence>(each).empty());
    };
    const bool is_fixed =
        known_limit_ && known_limit_->is_static() && condition_.constant() != nullptr;
    return !is_fixed && carried_.All(starts_empty) ? Collecting() : Unrolled();
  }

 private:
  struct Iteration {
    Value condition;
    Data carried;
    Values rows;
  };

  void SetLimit(Value trip_count) {
    if (const std::optional<Dims> known = KnownDims(trip_count)) {
      // Exporters write a huge count for a loop that only has a condition.
      if ((*known)[0].lowest() >= INT32_MAX) return;
      known_limit_ = Max((*known)[0], 0);
      limit_ = DimScalar(graph_, DType::kI32, *known_limit_);
    } else {
      limit_ = Cast(Clamp(trip_count, 0, INT32_MAX), DType::kI32);
    }
  }

  Iteration Iterate(Value index, const Data& carried) const {
    Graph& graph = index.graph();
    const Data arguments = {Cast(index, DType::kI64), Filled(graph, {DType::kBool, {}}, 1)};
    const Data results = body_.import(graph, arguments + carried,
                                      known_limit_ ? Counter{index, *known_limit_} : Counter());
    const Value condition = AsTensor(results[0], "the condition");
    return {OneElement(condition, DType::kBool, "the condition that its body yields"),
            results.Sub(1, 1 + carried.size()),
            AsTensors(results.Sub(1 + carried.size()), "a scan output")};
  }

  // An iteration on values that are not known tells the rows' types, and whether it may stop early.
  List<ScanOutput> PlanScanOutputs() const {
    if (body_.output_count == 1 + carried_.size()) return {};
    Graph trial("body", graph_);
    const auto unknown = [&](const Type& type) {
      return trial.AddInput(Cat(trial.inputs().size()), type);
    };
    const Value index = unknown({DType::kI32, {}});
    const Iteration first = Iterate(index, carried_.Map([&](const Datum& each) {
      return Datum(unknown(AsTensor(each, "a carried value").type()));
    }));
    const bool is_counted =
        IsTrue(condition_) && IsTrue(first.condition) && known_limit_ && known_limit_->lowest() > 0;
    return first.rows.Map(
        [&](Value row) { return ScanOutput(row, is_counted ? known_limit_ : std::nullopt); });
  }

  // The state is the iteration number, the condition, the carried values and the scan outputs'.
  Values AsWhile() const {
    const List<ScanOutput> outputs = PlanScanOutputs();
    const int64_t end_of_carried = 2 + carried_.size();
    const auto state_of = [&](const Values& state, int64_t output) {
      return state.Sub(end_of_carried + 2 * output, end_of_carried + 2 * output + 2);
    };
    Values initial = {Filled(graph_, {DType::kI32, {}}, 0), condition_};
    for (const Datum& each : carried_) initial.push_back(graph_.Capture(std::get<Value>(each)));
    for (const ScanOutput& output : outputs) initial = std::move(initial) + output.Initial(graph_);

    bool may_stop = true;
    const auto goes_on = [&](Graph& inner, const Values& state) {
      if (!limit_ || SplatOf(state[1]) == 0) return state[1];
      const Value has_more = Less(state[0], inner.Capture(limit_));
      return IsTrue(state[1]) ? has_more : And(has_more, state[1]);
    };
    const auto step = [&](Graph& /*inner*/, const Values& state) {
      const Iteration next = Iterate(state[0], Data::From(state.Sub(2, end_of_carried)));
      may_stop = !IsTrue(next.condition);
      Values after = Values{state[0] + 1, IsTrue(next.condition) ? state[1] : next.condition} +
                     AsTensors(next.carried, "a carried value");
      for (int64_t i = 0; i < outputs.size(); ++i) {
        after = std::move(after) + outputs[i].Next(state_of(state, i), state[0], next.rows[i]);
      }
      return after;
    };
    const Values last = While(initial, goes_on, step, body_.source);
    Require(limit_ || may_stop,
            "it never ends: it has no trip count, and its condition stays true");
    return last.Sub(2, end_of_carried) + Range(outputs.size()).Map([&](int64_t i) {
      return outputs[i].Result(state_of(last, i), last[0]);
    });
  }

  // Builds the loop that has, in place of each carried sequence, one more scan output.
  Data Collecting() const {
    const int64_t count = carried_.size();
    const Ints tensors = Range(count).Filter([&](int64_t i) { return Is<Value>(carried_[i]); });
    const Ints sequences = OtherAxes(tensors, count);
    const Ints order = tensors + sequences + Range(count, body_.output_count - 1);
    Loop plain = *this;
    plain.carried_ = carried_.Pick(tensors);
    plain.body_.import = [&](Graph& graph, Data arguments, const Counter& counter) {
      for (const int64_t i : sequences) {
        arguments = arguments.Inserting(2 + i, Growing{&std::get<Sequence>(carried_[i])});
      }
      Data results = body_.import(graph, arguments, counter);
      for (const int64_t i : sequences) {
        const auto* grown = std::get_if<Growing>(&results[1 + i]);
        Require(grown != nullptr && grown->initial == &std::get<Sequence>(carried_[i]) &&
                    grown->appended.size() == 1,
                Code::kNeedsFixedSize, FreeSizes(),
                "it needs a fixed size for its trip count, unless it appends one tensor to each "
                "sequence per iteration");
        const Value item = graph.Capture(grown->appended[0]);
        const auto is_steady = [&](Dim symbol) {
          return symbol.lowest() > 0 || graph_.Binds(symbol);
        };
        Require(SymbolsOf(item.shape()).All(is_steady), Code::kNeedsFixedSize, FreeSizes(),
                "it needs a fixed size for its trip count, since the tensors that it appends may "
                "differ in shape");
        results[1 + i] = item;
      }
      return results.Sub(0, 1) + results.Sub(1).Pick(order);
    };
    Data results = Data::From(plain.AsWhile().Pick(Inverse(order)));
    for (const int64_t i : sequences) results[i] = Stacked{std::get<Value>(results[i])};
    return results;
  }

  // The only way to know the lengths of the sequences that it carries.
  Data Unrolled() const {
    constexpr std::string_view kWhy =
        "it carries a sequence or an optional, so it is unrolled, but ";
    Require(!limit_ || known_limit_, kWhy, "its trip count depends on values");
    Require(!known_limit_ || known_limit_->is_static(), Code::kNeedsFixedSize,
            FreeSizesOf({known_limit_.value_or(0)}), kWhy,
            "its trip count needs a fixed size, not ", known_limit_.value_or(0));
    Iteration last{condition_, carried_};
    List<Values> rows(body_.output_count - 1 - carried_.size());
    for (int64_t i = 0; known_limit_ != Dim(i) && SplatOf(last.condition) != 0; ++i) {
      Require(IsTrue(last.condition), kWhy, "its condition depends on values");
      Require(i < limits::kUnrolled, Code::kOverLimit, kWhy,
              "it runs more often than the limit of ", limits::kUnrolled);
      last = Iterate(DimScalar(graph_, DType::kI32, i), last.carried);
      for (int64_t k = 0; k < rows.size(); ++k) rows[k].push_back(last.rows[k]);
    }
    return last.carried + rows.Map([&](const Values& each) {
      Require(!each.empty(), kWhy, "it never runs, so its scan outputs have no type");
      return Datum(Stack(each, 0));
    });
  }

  Graph& graph_;
  Body body_;
  Data carried_;
  Value condition_;
  // The trip count, if there is one.
  Value limit_;
  std::optional<Dim> known_limit_;
};

}  // namespace

List<OpRow> LoopOps() {
  return {{"Loop", [](Operation& op) { return Loop(op).Build(); },
           "carried values keep their ranks; a carried sequence needs a constant number of "
           "iterations, unless it starts empty and gains one tensor in each"}};
}

}  // namespace liteconv::onnx
