#include "converter/xla/walker.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "converter/source/import_notes.h"
#include "converter/xla/ops/grids.h"
#include "converter/xla/ops/op_table.h"
#include "ir/base/limits.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

std::string RowName(const Instruction& instruction) {
  if (instruction.opcode == "custom-call") return "custom-call:" + instruction.call_target;
  return instruction.opcode;
}

std::string_view AdviceOn(const std::string& op) {
  if (op.starts_with("rng") || op.starts_with("stablehlo.rng")) {
    return "if this is dropout, export the model with deterministic=True";
  }
  if (op.find(" in version ") != std::string::npos) {
    return "that is newer than this liteconv, so serialize the module for an older StableHLO";
  }
  return "";
}

Subject SubjectOf(const Instruction& instruction, const Values& operands) {
  const std::string& source = instruction.source_name;
  const auto types = operands.Map([](Value leaf) { return leaf ? Cat(leaf.type()) : "?"; });
  return {instruction.name,
          Cat("node ", Quote(instruction.name), source.empty() ? "" : " from " + Quote(source),
              ", ", RowName(instruction), '(', Join(types, ", "), ')')};
}

bool HasFailedLeaf(const List<Values>& operands) {
  return operands.Any([](const Values& leaves) { return leaves.Contains(Value()); });
}

// Refuses a value of another type. A free size that the file declares as fixed becomes so.
Value AsDeclared(Value value, const ArrayType& declared) {
  if (!value) return value;
  const DType dtype = ToDType(declared);
  const auto fits = [](int64_t size, Dim actual) {
    return size == kFreeSize || MayEqual(size, actual);
  };
  if (value.dtype() != dtype || !std::ranges::equal(declared.sizes, value.shape(), fits)) {
    const auto spelt = [](int64_t size) { return size == kFreeSize ? "?" : Cat(size); };
    Refuse("it declares ", dtype, declared.sizes.Map(spelt), ", but yields ", value.type());
  }
  if (IsStatic(value.shape())) return value;
  return Reshape(value, Range(value.rank()).Map([&](int64_t axis) -> Dim {
    return declared.sizes[axis] == kFreeSize ? value.dim(axis) : declared.sizes[axis];
  }));
}

Values AsDeclared(const Values& leaves, const Shape& declared) {
  Require(leaves.size() == declared.leaves.size(), "it declares ", declared.leaves.size(),
          " results, but has ", leaves.size());
  return Range(leaves.size()).Map([&](int64_t i) {
    return AsDeclared(leaves[i], declared.leaves[i]);
  });
}

Values Apply(const OpRow& row, Operation& op) {
  const int operands = row.traits.operands;
  Require(operands == kVariadic || operands == op.operands().size(), "it takes ", operands,
          " operands");
  const List<ArrayType>& declared = op.shape().leaves;
  const bool computes = !row.traits.only_forwards;
  // A result without elements needs no computing.
  if (computes && !op.shape().is_tuple && declared[0].sizes.Contains(0) &&
      !declared[0].has_free_size()) {
    return {Filled(op.graph(), ToPartType(declared[0]), 0)};
  }
  Values results = row.translate(op).values;
  op.RequireAllAttributesRead();
  for (int64_t i = 0; computes && i < std::min(results.size(), declared.size()); ++i) {
    if (declared[i].grid) results[i] = OnGrid(op, results[i], *declared[i].grid);
  }
  return AsDeclared(results, op.shape());
}

}  // namespace

List<Values> Walker::Walk(Graph& graph, const Computation& computation,
                          const LeavesByPosition& given, const Ints& wanted) {
  const int64_t count = computation.instructions.size();
  work_ += count;
  List<char> is_needed(count, 0);
  for (const int64_t position : wanted) is_needed[position] = 1;
  // A cut may run through an idiom.
  const bool is_cut = std::ranges::any_of(
      given, [&](const auto& fed) { return computation[fed.first].opcode != "parameter"; });
  std::map<int64_t, Idiom> idioms;
  const auto operands_of = [&](int64_t position) -> const Ints& {
    const auto idiom = idioms.find(position);
    return idiom != idioms.end() ? idiom->second.operands : computation[position].operands;
  };
  for (int64_t position = count - 1; position >= 0; --position) {
    if (is_needed[position] == 0 || given.contains(position)) continue;
    const auto idiom = !is_cut ? FindIdiom(program_, computation, position) : std::nullopt;
    if (idiom) idioms.emplace(position, *idiom);
    for (const int64_t operand : operands_of(position)) is_needed[operand] = 1;
  }
  List<Values> values(count);
  for (int64_t position = 0; position < count; ++position) {
    if (is_needed[position] == 0) continue;
    const Ints& operands = operands_of(position);
    for (const int64_t operand : operands) work_ += values[operand].size();
    Require(work_ <= limits::kNodes, Code::kOverLimit,
            "with its calls inlined, the module is larger than the limit of ", limits::kNodes,
            " instructions and operands");
    if (const auto fed = given.find(position); fed != given.end()) {
      values[position] = fed->second;
    } else if (const auto idiom = idioms.find(position); idiom != idioms.end()) {
      values[position] =
          Translate(graph, computation[position], idiom->second, values.Pick(operands));
    } else {
      values[position] = Translate(graph, computation, position, values.Pick(operands));
    }
    work_ += values[position].size();
  }
  return values.Pick(wanted);
}

Values Walker::Inline(Graph& graph, const Computation& computation, const List<Values>& arguments) {
  Require(!calls_.Contains(&computation), Code::kDamagedFile, "the computation calls itself");
  Require(calls_.size() < limits::kNesting, Code::kOverLimit,
          "calls nest deeper than the limit of ", limits::kNesting);
  Require(arguments.size() == computation.parameters.size(), "the computation takes ",
          computation.parameters.size(), " arguments");
  LeavesByPosition given;
  for (int64_t i = 0; i < arguments.size(); ++i) {
    const int64_t position = computation.parameters[i].position;
    given[position] = AsDeclared(arguments[i], computation[position].shape);
  }
  calls_.push_back(&computation);
  const absl::Cleanup leave = [&] { calls_.pop_back(); };
  return Walk(graph, computation, given, Ints{computation.root} + computation.assertions())[0];
}

Values Walker::Translate(Graph& graph, const Computation& computation, int64_t position,
                         const List<Values>& operands) {
  const Instruction& instruction = computation[position];
  Values results(instruction.shape.leaves.size());
  const std::string name = RowName(instruction);
  const OpRow* row = OpTable().Find(name);
  if (row == nullptr) {
    failures_.AddUnsupported(name, instruction.name, AdviceOn(name));
    return results;
  }
  Operation op(program_, computation, position, graph, operands,
               std::bind_front(&Walker::Inline, this));
  if (!row->traits.only_forwards && HasFailedLeaf(operands)) return results;
  graph.set_origin(instruction.name);
  // To XLA, jax.random is plain arithmetic. Only the name of its generator tells it from that.
  if (instruction.source_name.find("threefry") != std::string::npos) {
    WarnOfNode(graph, Diagnostic::Of({Code::kRandomNumbers,
                                      "draws random numbers, the same as JAX for the same key",
                                      Advice("if that is dropout or augmentation, export the model "
                                             "with deterministic=True")}));
  }
  failures_.Attempt([&] { return SubjectOf(instruction, op.leaves()); },
                    [&] { results = Apply(*row, op); });
  return results;
}

Values Walker::Translate(Graph& graph, const Instruction& last, const Idiom& idiom,
                         const List<Values>& operands) {
  Values results(last.shape.leaves.size());
  if (HasFailedLeaf(operands)) return results;
  graph.set_origin(last.name);
  failures_.Attempt(
      [&] { return SubjectOf(last, operands[0] + operands[1]); },
      [&] { results = AsDeclared({idiom.build(operands[0][0], operands[1][0])}, last.shape); });
  return results;
}

}  // namespace liteconv::xla
