#include "converter/tflite/outputs.h"

#include "absl/container/flat_hash_set.h"
#include "converter/tflite/kernel.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"

namespace liteconv::tflite {
namespace {

// By id: whether a node follows from constants and shapes alone, so that the runtime may compute
// it while it prepares the graph.
List<char> KnownEarly(const Graph& graph) {
  List<char> is_known(graph.id_limit(), 0);
  for (const Node* node : graph.InOrder()) {
    const bool follows =
        node->operands().All([&](Value x) { return is_known[x.node().id()] != 0; });
    is_known[node->id()] =
        static_cast<char>(node->Is(ops::kShapeOf) || (follows && !node->Is(ops::kInput)));
  }
  return is_known;
}

// The Python interpreter cannot return an empty tensor that points to memory, as the results of
// many kernels do. That of a CONCATENATION of one part does not.
bool NeedsEmptyCopy(Value value) {
  using enum DType;
  const List<DType> joinable = {kBool, kI8, kU8, kI16, kI32, kU32, kI64, kF32};
  return joinable.Contains(value.dtype()) &&
         SymbolsOf(value.shape()).Any([](Dim symbol) { return symbol.lowest() == 0; });
}

}  // namespace

void SeparateOutputs(Graph& graph, Storage& storage, bool is_subgraph) {
  const List<char> is_known = is_subgraph ? KnownEarly(graph) : List<char>();
  absl::flat_hash_set<Value> taken;
  for (Node* output : graph.outputs()) {
    const Value value = output->operand(0);
    const auto copy = [&](const Op& op, const Attrs& attrs) {
      graph.SetOperand(*output, 0, CopyOf(value, op, attrs, storage));
    };
    const bool is_text = value.dtype() == DType::kString;
    if (is_subgraph && is_known[value.node().id()] != 0) {
      // IF and WHILE free such a result twice. The runtime computes no CAST early.
      Require(!is_text, "a branch or a loop yields constant strings, which the runtime mishandles");
      copy(ops::kCast, {kDType(value.dtype())});
    } else if (!is_subgraph && NeedsEmptyCopy(value)) {
      copy(ops::kConcat, {kAxis(0)});
    } else if (!taken.insert(value).second || value.DefinedBy(ops::kInput) || value.constant()) {
      // Each output needs a tensor of its own, to carry its name.
      copy(ops::kReshape, {kShape(value.shape())});
    }
  }
}

}  // namespace liteconv::tflite
