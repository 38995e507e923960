#include "converter/tensorflow/graph/variables.h"

#include "ir/base/limits.h"

namespace liteconv::tensorflow {

bool IsAssignment(std::string_view op) {
  if (op.starts_with("Scatter")) return op != "ScatterNd" && op != "ScatterNdNonAliasingAdd";
  if (op.starts_with("Resource")) return !op.starts_with("ResourceGather");
  return op.starts_with("Assign") || op.starts_with("Apply") || op.starts_with("SparseApply") ||
         op == "StridedSliceAssign" || op == "CountUpTo" || op.starts_with("Rng");
}

Endpoint SourceOf(CallTree& tree, Endpoint endpoint) {
  for (int64_t step = 0; step < limits::kNesting; ++step) {
    endpoint = tree.Enter(endpoint, {});
    if (endpoint.site.op() != "Identity" && !IsWhile(endpoint.site.op())) break;
    endpoint = tree.Operands(endpoint.site)[endpoint.output];
  }
  return endpoint;
}

void Variables::TraceRestores() {
  for (const Site site : tree_.Executed({tree_.Find(tree_.root(), restore_op_)}, {})) {
    if (site.op() != "AssignVariableOp" && site.op() != "Assign") continue;
    const List<Endpoint> operands = tree_.Operands(site);
    const Endpoint restored = SourceOf(tree_, operands[1]);
    if (restored.site.op() != "RestoreV2") continue;
    const Site names = SourceOf(tree_, tree_.Operands(restored.site)[1]).site;
    const auto& keys = AttrOf(names.def(), "value").tensor().string_val();
    if (restored.output >= keys.size()) continue;
    saved_[&SourceOf(tree_, operands[0]).site.def()].key = keys[static_cast<int>(restored.output)];
  }
}

Tensor Variables::Read(const proto::NodeDef& variable) {
  if (const auto assigned = assigned_.find(&variable); assigned != assigned_.end()) {
    const std::optional<Tensor>& value = assigned->second;
    if (value) return *value;
    Refuse(
        "the SavedModel's main_op changes this variable as the model loads, by more than one "
        "assignment of a constant",
        Advice("run that op, and then save the model without it"));
  }
  Require(!restore_op_.empty(), "the model holds no value for this variable; convert a SavedModel ",
          "with its variables, or freeze the graph first");
  if (!checkpoint_) checkpoint_.emplace(files_, folder_);
  if (!std::exchange(is_traced_, true)) TraceRestores();
  const auto found = saved_.find(&variable);
  Require(found != saved_.end(), "the model does not restore this variable from its checkpoint");
  Saved& saved = found->second;
  if (!saved.value) saved.value = checkpoint_->Read(saved.key);
  return *saved.value;
}

}  // namespace liteconv::tensorflow
