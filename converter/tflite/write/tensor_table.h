// One subgraph's tensors, made as kernels first mention them.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "converter/tflite/kernel.h"
#include "converter/tflite/write/buffers.h"

namespace liteconv::tflite {

template <typename T>
T& AddTo(std::vector<std::unique_ptr<T>>& tables) {
  return *tables.emplace_back(std::make_unique<T>());
}

// Refuses the quantized types that no kernel reads. Four bits and blocks only go together, as
// signed integers along the rows of a matrix.
void RequireWritable(const Type& type);

class TensorTable {
 public:
  // The graph's inputs and outputs become the subgraph's, but for those `inside`.
  TensorTable(const Graph& graph, const Values& passed_sizes, const List<Node*>& inside,
              fb::SubGraphT& subgraph, Buffers& buffers);

  std::vector<int32_t> IndicesOf(const Values& values, bool are_computed);
  // A new tensor that stands for a variable or a hash table.
  int32_t AddHandle(const std::string& name, const std::vector<int32_t>& shape);
  // A new tensor of the same type as a computed one.
  int32_t AddTwin(int32_t index);

 private:
  int32_t Add(Value value, const std::string& name);
  void StoreInBlocks(fb::TensorT& tensor, const Type& type, const Tensor& levels);
  std::string UniqueName(const std::string& name);

  fb::SubGraphT& subgraph_;
  Buffers& buffers_;
  absl::flat_hash_map<Value, int32_t> indices_;
  absl::flat_hash_map<std::string, int64_t> name_counts_;
};

}  // namespace liteconv::tflite
