#include "converter/tflite/write/resources.h"

#include "ir/ops/leaves.h"

namespace liteconv::tflite {

void ResourceWriter::SetUpOnceBy(int32_t subgraph) {
  add_operator_(Builtin::CALL_ONCE)
      .builtin_options.Set(fb::CallOnceOptionsT{.init_subgraph_index = subgraph});
}

void ResourceWriter::ReadVariables(const List<Node*>& ports, const List<Kernel>& kernels) {
  if (ports.empty()) return;
  absl::flat_hash_map<Value, int64_t> most_by_one_kernel;
  for (const Kernel& kernel : kernels) {
    absl::flat_hash_map<Value, int64_t> counts;
    for (const Value x : kernel.inputs) {
      most_by_one_kernel[x] = std::max(most_by_one_kernel[x], ++counts[x]);
    }
  }
  for (const Node* port : ports) {
    const Value value = port->Is(ops::kInput) ? port->result() : Value();
    if (!value || value.uses().empty()) continue;
    const int32_t handle = HandleOf(port->name());
    const int32_t first = tensors_.IndicesOf({value}, true)[0];
    std::vector<int32_t>& reads = reads_[first] = {first};
    while (std::ssize(reads) < most_by_one_kernel[value]) reads.push_back(tensors_.AddTwin(first));
    for (const int32_t tensor : reads) {
      fb::OperatorT& read = add_operator_(Builtin::READ_VARIABLE);
      read.inputs = {handle};
      read.outputs = {tensor};
    }
  }
}

std::vector<int32_t> ResourceWriter::WithSeparateReads(std::vector<int32_t> inputs) const {
  absl::flat_hash_map<int32_t, size_t> taken;
  for (int32_t& input : inputs) {
    const auto reads = reads_.find(input);
    if (reads != reads_.end()) input = reads->second.at(taken[input]++);
  }
  return inputs;
}

void ResourceWriter::AssignVariables(const List<Node*>& ports) {
  for (const Node* port : ports) {
    if (!port->Is(ops::kOutput)) continue;
    const int32_t handle = HandleOf(port->name());
    add_operator_(Builtin::ASSIGN_VARIABLE).inputs = {
        handle, tensors_.IndicesOf(port->operands(), false)[0]};
  }
}

int32_t ResourceWriter::AddTable(int32_t id, Value keys, Value values) {
  const int32_t handle = tensors_.AddHandle(Cat("table_", id), {1});
  fb::OperatorT& table = add_operator_(Builtin::HASHTABLE);
  table.outputs = {handle};
  table.builtin_options.Set(fb::HashtableOptionsT{
      .table_id = id, .key_dtype = fb::TensorType::STRING, .value_dtype = fb::TensorType::INT64});
  const std::vector<int32_t> content = tensors_.IndicesOf({keys, values}, false);
  add_operator_(Builtin::HASHTABLE_IMPORT).inputs = {handle, content[0], content[1]};
  return handle;
}

int32_t ResourceWriter::HandleOf(const std::string& variable) {
  if (const auto known = handles_.find(variable); known != handles_.end()) return known->second;
  fb::OperatorT& op = add_operator_(Builtin::VAR_HANDLE);
  op.outputs = {tensors_.AddHandle(variable, {})};
  op.builtin_options.Set(fb::VarHandleOptionsT{.shared_name = variable});
  return handles_[variable] = op.outputs[0];
}

}  // namespace liteconv::tflite
