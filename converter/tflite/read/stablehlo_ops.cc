// The StableHLO builtins that the runtime has kernels for. Each becomes a program of one
// instruction, for the XLA importer to translate.
#include "converter/tflite/read/operation.h"
#include "converter/xla/import.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {
namespace {

using Attributes = List<xla::Attribute>;

xla::Shape WithAnySizes(DType dtype, int64_t rank) {
  return {{{.dtype = dtype, .sizes = Ints(rank, xla::kFreeSize)}}};
}

xla::Computation Applying(xla::Instruction instruction, const List<xla::Shape>& parameters) {
  xla::Computation computation;
  for (const xla::Shape& shape : parameters) {
    computation.parameters.push_back({computation.instructions.size()});
    computation.instructions.push_back({.opcode = "parameter", .shape = shape});
  }
  computation.root = computation.instructions.size();
  computation.instructions.push_back(std::move(instruction));
  return computation;
}

// Empty for a builtin that combines nothing.
std::string_view CombiningOpcode(Builtin code) {
  using enum fb::BuiltinOperator;
  if (code == STABLEHLO_ADD || code == ADD) return "add";
  if (code == STABLEHLO_MULTIPLY || code == MUL) return "multiply";
  if (code == STABLEHLO_MAXIMUM || code == MAXIMUM) return "maximum";
  if (code == STABLEHLO_MINIMUM || code == MINIMUM) return "minimum";
  if (code == STABLEHLO_AND || code == LOGICAL_AND) return "and";
  return code == STABLEHLO_OR || code == LOGICAL_OR ? "or" : "";
}

// The kernels never run such a subgraph. They look at its one op, and without one take the second
// of the two elements.
xla::Computation CombinerIn(const Operation& op, int64_t subgraph) {
  const List<const fb::Operator*> operators = Items(op.file().SubgraphAt(subgraph).operators());
  Require(operators.size() <= 1, "it combines elements with several ops");
  const std::string opcode(operators.empty() ? ""
                                             : CombiningOpcode(op.file().CodeOf(*operators[0])));
  xla::Computation combiner = Applying({.opcode = opcode, .operands = {0, 1}}, List<xla::Shape>(2));
  if (operators.empty()) combiner.root = 1;
  return combiner;
}

Values AsInstruction(const Operation& op, const Values& operands, std::string opcode,
                     Attributes attributes = {}, std::optional<int64_t> combiner = {}) {
  constexpr int64_t kCombinerId = 1;
  Require(!combiner || !IsQuantized(op.DeclaredResult()), "it is not supported when quantized");
  xla::Program program;
  if (combiner) program.computations[kCombinerId] = CombinerIn(op, *combiner);
  program.computations[program.entry_id] = Applying(
      {.name = op.graph().origin(),
       .opcode = std::move(opcode),
       .shape = WithAnySizes(operands[0].dtype(), DeclaredShape(op.DeclaredResult()).size()),
       .operands = Range(operands.size()),
       .attributes = std::move(attributes),
       .callees = combiner ? Ints{kCombinerId} : Ints()},
      operands.Map([](Value each) { return WithAnySizes(each.dtype(), each.rank()); }));
  return xla::Call(program, op.graph(), operands);
}

OpRow Elementwise(Builtin code, std::string_view opcode) {
  return {code, [opcode](const Operation& op) {
            return AsInstruction(op, op.operands(), std::string(opcode));
          }};
}

// The kernels take the value to start from or to pad with in any shape.
Values WithScalar(const Operation& op) { return {op[0], Reshape(op[1], {})}; }

Values PadAndSpread(const Operation& op) {
  const auto& options = op.RequiredOptions<fb::StablehloPadOptions>();
  return AsInstruction(op, WithScalar(op), "pad",
                       {{"edge_padding_low", Items(options.edge_padding_low())},
                        {"edge_padding_high", Items(options.edge_padding_high())},
                        {"interior_padding", Items(options.interior_padding())}});
}

Values GatherSlices(const Operation& op) {
  const auto& options = op.RequiredOptions<fb::StablehloGatherOptions>();
  return AsInstruction(op, op.operands(), "gather",
                       {{"offset_dims", Items(options.offset_dims())},
                        {"collapsed_slice_dims", Items(options.collapsed_slice_dims())},
                        {"start_index_map", Items(options.start_index_map())},
                        {"index_vector_dim", options.index_vector_dim()},
                        {"slice_sizes", Items(options.slice_sizes())}});
}

Values ScatterWindows(const Operation& op) {
  const auto& options = op.RequiredOptions<fb::StablehloScatterOptions>();
  return AsInstruction(
      op, op.operands(), "scatter",
      {{"update_window_dims", Items(options.update_window_dims())},
       {"inserted_window_dims", Items(options.inserted_window_dims())},
       {"scatter_dims_to_operand_dims", Items(options.scatter_dims_to_operand_dims())},
       {"index_vector_dim", options.index_vector_dim()}},
      options.update_computation_subgraph_index());
}

// A list that the file leaves out has its default.
Values ReduceWindows(const Operation& op) {
  const auto& options = op.RequiredOptions<fb::StablehloReduceWindowOptions>();
  const auto given_or = [](const auto* given, const Ints& fallback) {
    return Count(given) > 0 ? Items(given) : fallback;
  };
  const Ints ones(op[0].rank(), 1);
  return AsInstruction(op, WithScalar(op), "reduce-window",
                       {{"window_dimensions", Items(options.window_dimensions())},
                        {"window_strides", given_or(options.window_strides(), ones)},
                        {"base_dilations", given_or(options.base_dilations(), ones)},
                        {"window_dilations", given_or(options.window_dilations(), ones)},
                        {"padding", given_or(options.padding(), Ints(2 * ones.size(), 0))}},
                       options.body_subgraph_index());
}

}  // namespace

List<OpRow> StableHloRows() {
  using enum fb::BuiltinOperator;
  return {
      Elementwise(STABLEHLO_ADD, "add"),
      Elementwise(STABLEHLO_MULTIPLY, "multiply"),
      Elementwise(STABLEHLO_MAXIMUM, "maximum"),
      Elementwise(STABLEHLO_MINIMUM, "minimum"),
      Elementwise(STABLEHLO_AND, "and"),
      Elementwise(STABLEHLO_SHIFT_LEFT, "shift-left"),
      {STABLEHLO_PAD, PadAndSpread},
      {STABLEHLO_GATHER, GatherSlices},
      {STABLEHLO_SCATTER, ScatterWindows, "not quantized"},
      {STABLEHLO_REDUCE_WINDOW, ReduceWindows, "not quantized"},
  };
}

}  // namespace liteconv::tflite
