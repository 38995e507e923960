// The operators that tie one subgraph to the runtime's variables and hash tables.
#pragma once

#include <functional>

#include "converter/tflite/write/tensor_table.h"

namespace liteconv::tflite {

class ResourceWriter {
 public:
  // `add_operator` appends one to the subgraph.
  ResourceWriter(TensorTable& tensors, std::function<fb::OperatorT&(Builtin)> add_operator)
      : tensors_(tensors), add_operator_(std::move(add_operator)) {}

  // Runs that subgraph before the first call of any signature.
  void SetUpOnceBy(int32_t subgraph);
  // These go by the inputs, or the outputs, among `ports`. With all reads before the first kernel
  // and all assignments after the last, no delegate's order of the ops between can matter.
  void ReadVariables(const List<Node*>& ports, const List<Kernel>& kernels);
  void AssignVariables(const List<Node*>& ports);
  // XNNPACK crashes where an op takes one read of a variable twice, as in v * v. This gives each
  // of an op's `inputs` a read of its own.
  std::vector<int32_t> WithSeparateReads(std::vector<int32_t> inputs) const;
  // Returns the handle of a table from strings to i64, which only the first call fills.
  int32_t AddTable(int32_t id, Value keys, Value values);

 private:
  int32_t HandleOf(const std::string& variable);

  TensorTable& tensors_;
  std::function<fb::OperatorT&(Builtin)> add_operator_;
  absl::flat_hash_map<std::string, int32_t> handles_;
  // By the tensor of a variable's first read, those of all its reads.
  absl::flat_hash_map<int32_t, std::vector<int32_t>> reads_;
};

}  // namespace liteconv::tflite
