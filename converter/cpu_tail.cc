#include "converter/cpu_tail.h"

#include "ir/ops/control_flow.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"
#include "passes/kernels/cpu_tail.h"

namespace liteconv {
namespace {

struct Cut {
  // By node id.
  List<char> is_in_tail;
  // What the tail reads of the head.
  Values crossing;
};

// The inputs have fixed sizes, so any other size depends on values.
Cut FindCut(const Graph& graph) {
  Cut cut{List<char>(graph.id_limit(), 0)};
  const auto is_in_tail = [&](Value value) { return cut.is_in_tail[value.node().id()] != 0; };
  const auto is_dynamic = [](Value value) { return !IsStatic(value.shape()); };
  for (Node* node : graph.InOrder()) {
    if (!node->operands().Any(is_in_tail) && !node->results().Any(is_dynamic) &&
        SizesRead(*node).empty() && !graph.sizes().Contains(node)) {
      continue;
    }
    cut.is_in_tail[node->id()] = 1;
    for (const Value operand : node->operands()) {
      if (!is_in_tail(operand) && !IsWeight(operand) && !cut.crossing.Contains(operand)) {
        cut.crossing.push_back(operand);
      }
    }
  }
  return cut;
}

// A graph that computes the `wanted` outputs of `whole` from those inputs that are `given`.
std::unique_ptr<Graph> Part(const std::string& name, const Graph& whole, const Ints& given,
                            const Ints& wanted) {
  auto part = std::make_unique<Graph>(name);
  Values arguments(whole.inputs().size());
  for (const int64_t i : given) {
    arguments[i] = part->AddInput(whole.inputs()[i]->name(), whole.inputs()[i]->type());
  }
  const Values results = Inline(*part, whole, arguments, wanted);
  for (int64_t i = 0; i < wanted.size(); ++i)
    part->AddOutput(whole.outputs()[wanted[i]]->name(), results[i]);
  for (const Node* port : part->inputs() + part->outputs()) {
    if (const Variable* variable = whole.FindVariable(port->name())) part->SetVariable(*variable);
  }
  return part;
}

}  // namespace

List<Diagnostic> SplitOffCpuTails(Model& model) {
  List<Diagnostic> notes;
  for (const int64_t index : Range(model.graphs.size())) {
    Graph& whole = *model.graphs[index];
    whole.EraseUnused();
    if (whole.sizes().empty()) continue;
    for (const Node* input : whole.inputs()) {
      if (IsStatic(input->shape())) continue;
      RefuseFreeSizes(input->shape(), Option::kCpuTail, " needs inputs of a fixed size");
    }
    const Cut cut = FindCut(whole);
    const auto is_late = [&](int64_t i) { return cut.is_in_tail[whole.outputs()[i]->id()] != 0; };
    const Ints late = Range(whole.outputs().size()).Filter(is_late);
    if (late.empty()) continue;
    const List<std::string> names =
        Range(cut.crossing.size()).Map([](int64_t i) { return Cat("to_tail_", i); });
    for (int64_t i = 0; i < names.size(); ++i) whole.AddOutput(names[i], cut.crossing[i]);
    const int64_t inputs = whole.inputs().size();
    std::unique_ptr<Graph> head =
        Part(whole.name(), whole, Range(inputs), OtherAxes(late, whole.outputs().size()));

    for (int64_t i = 0; i < names.size(); ++i) {
      whole.ReplaceUses(cut.crossing[i], whole.AddInput(names[i], cut.crossing[i].type()));
    }
    const Graph& tail = model.AddSignature(
        Part(CpuTailOf(whole.name()), whole, Range(inputs, whole.inputs().size()), late));
    notes.push_back(Diagnostic::Of(
        {Code::kLeftOnCpu, "signature ", Quote(tail.name()), " computes ",
         Join(tail.outputs().Map([](const Node* output) { return Quote(output->name()); }), ", "),
         " on the CPU, since sizes there depend on values",
         Advice("feed it the outputs ", Join(names.Map(Quote), ", "), " of ",
                Quote(head->name()))}));
    model.graphs[index] = std::move(head);
  }
  return notes;
}

}  // namespace liteconv
