#include "converter/tflite/select/outputs.h"

#include "absl/container/flat_hash_set.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/ops/stored.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"

namespace liteconv::tflite {
namespace {

// By id: whether a node follows from constants and shapes alone, so that the runtime may compute
// it while it prepares the graph.
List<char> KnownEarly(const Graph& graph) {
  List<char> is_known(graph.id_limit(), 0);
  for (const Node* node : graph.InOrder()) {
    const bool follows =
        node->operands().All([&](Value x) { return is_known[x.node().id()] != 0; });
    is_known[node->id()] = static_cast<char>(
        node->Is(ops::kShapeOf) || (follows && !node->Is(ops::kInput) && !node->op().Has(kRandom)));
  }
  return is_known;
}

// Whether the runtime may reallocate `value` while the model runs, and to a size of no elements.
bool MayBeAllocatedEmpty(Value value, bool kernel_reads_sizes) {
  const auto may_be_zero = [](Dim dim) { return dim.lowest() <= 0; };
  return SymbolsOf(value.shape()).Any(may_be_zero) ||
         (kernel_reads_sizes && value.shape().Any(may_be_zero));
}

// The GPU merges an op with its only reader even if its result is an output.
bool MayBeMergedAway(Value output, const Platform& platform) {
  const KernelSpec* spec = KernelFor(output.node());
  if (output.HasOneUse() || spec == nullptr) return false;
  return platform.target == Target::kGpu || SelectionAvoids(platform, *spec, UseOf(output.node()));
}

// CompiledModel gives each output its memory beforehand, but these kernels allocate their own.
bool IsAllocatedLate(Value output) {
  const KernelSpec* spec = KernelFor(output.node());
  return spec != nullptr && spec->encoding == Encoding::kSegments;
}

}  // namespace

void SeparateOutputs(Graph& graph, bool is_subgraph, const Platform& platform,
                     const List<Node*>& inside) {
  const List<char> is_known = is_subgraph ? KnownEarly(graph) : List<char>();
  absl::flat_hash_set<Value> taken;
  for (Node* output : graph.outputs()) {
    const Value value = output->operand(0);
    const auto copy = [&](const Op& op, const Attrs& attrs) {
      graph.SetOperand(*output, 0, CopyOf(value, op, attrs));
    };
    const bool is_text = value.dtype() == DType::kString;
    if (inside.Contains(output)) {
      if (MayBeMergedAway(value, platform)) copy(ops::kReshape, {kShape(value.shape())});
    } else if (is_subgraph && is_known[value.node().id()] != 0) {
      // IF and WHILE free such a result twice. The runtime computes no CAST early.
      Require(!is_text, "a branch or a loop yields constant strings, which the runtime mishandles");
      copy(ops::kCast, {kDType(value.dtype())});
    } else if (!taken.insert(value).second || value.DefinedBy(ops::kInput) || value.constant() ||
               value.DefinedBy(ops::kStored) || MayBeMergedAway(value, platform) ||
               (!is_subgraph && IsAllocatedLate(value))) {
      // Each output needs a tensor of its own, to carry its name.
      copy(ops::kReshape, {kShape(value.shape())});
    }
  }
}

void CopyEmptyOutputs(Graph& graph, List<Kernel>& kernels) {
  absl::flat_hash_set<Value> sized_at_run_time;
  for (const Kernel& kernel : kernels) {
    if (kernel.inputs.Any([](Value x) { return x && x.DefinedBy(ops::kDims) != nullptr; })) {
      sized_at_run_time.insert(kernel.outputs.begin(), kernel.outputs.end());
    }
  }
  const List<Node*> outputs = graph.outputs().Filter([&](const Node* output) {
    const Value value = output->operand(0);
    return SpecOf(Builtin::CONCATENATION).Accepts(value.dtype()) &&
           MayBeAllocatedEmpty(value, sized_at_run_time.contains(value));
  });
  const List<char> is_known = outputs.empty() ? List<char>() : KnownEarly(graph);
  for (Node* output : outputs) {
    const Value value = output->operand(0);
    const Value copy = CopyOf(value, ops::kConcat, {kAxis(0)});
    // A CONCATENATION that the runtime computes early points to memory too.
    kernels.push_back(
        is_known[value.node().id()] != 0
            ? MakeKernel(Builtin::CAST, {value}, copy)
            : MakeKernel(Builtin::CONCATENATION, {value}, copy, fb::ConcatenationOptionsT()));
    graph.SetOperand(*output, 0, copy);
  }
}

}  // namespace liteconv::tflite
