#include "converter/tensorflow/graph/variables.h"

#include "ir/base/limits.h"

namespace liteconv::tensorflow {

bool IsAssignment(std::string_view op) {
  if (op.starts_with("Scatter")) return op != "ScatterNd" && op != "ScatterNdNonAliasingAdd";
  if (op.starts_with("Resource")) return !op.starts_with("ResourceGather");
  return op.starts_with("Assign") || op.starts_with("Apply") || op.starts_with("SparseApply") ||
         op == "StridedSliceAssign" || op == "CountUpTo" || op.starts_with("Rng");
}

bool IsVariable(std::string_view op) { return op == "VarHandleOp" || op == "VariableV2"; }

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
    // A constant repeats its last string, and leaves out those that are all empty.
    const auto text = [&](int64_t operand) {
      const Site list = SourceOf(tree_, tree_.Operands(restored.site)[operand]).site;
      const auto& texts = AttrOf(list.def(), "value").tensor().string_val();
      return texts.empty() ? ""
                           : texts[std::min(static_cast<int>(restored.output), texts.size() - 1)];
    };
    saved_[&SourceOf(tree_, operands[0]).site.def()] = {.key = text(1), .part = text(2)};
  }
  if (tree_.Callee(tree_.Find(tree_.root(), restore_op_).site) != nullptr) TraceTwins();
}

// Inside a tf.Module, each variable of Keras 3 is saved as a twin that starts from it. Python's
// loader takes the two as one, and the graph only restores the twin.
void Variables::TraceTwins() {
  for (const Site site : tree_.root().sites()) {
    if (site.op() != "AssignVariableOp") continue;
    const List<Endpoint> operands = tree_.Operands(site);
    const proto::NodeDef& twin = operands[0].site.def();
    const Site read = operands[1].site;
    if (saved_.contains(&twin) &&
        read.def().name() == twin.name() + "/Initializer/ReadVariableOp") {
      saved_.try_emplace(&tree_.Operands(read)[0].site.def(), Saved(saved_.at(&twin)));
    }
  }
}

void Variables::AddTable(const proto::NodeDef& table, std::function<List<Tensor>()> read) {
  tables_.emplace(table.name(), std::move(read));
}

List<Tensor> Variables::ContentOf(const proto::NodeDef& node) {
  if (IsVariable(node.op())) return {Read(node)};
  Require(tables_.contains(node.name()), "nothing fills this table as the model loads",
          Advice("convert a SavedModel that tracks the table"));
  std::function<List<Tensor>()>& read = tables_.at(node.name());
  // A table whose content depends on itself then finds nothing.
  List<Tensor> content = std::exchange(read, [] { return List<Tensor>(); })();
  read = [=] { return content; };
  return content;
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
  if (!saved.value) saved.value = checkpoint_->Read(saved.key, saved.part);
  return *saved.value;
}

}  // namespace liteconv::tensorflow
