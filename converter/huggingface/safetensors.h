// The weights of a folder: model.safetensors, or the shards that its index names.
#pragma once

#include <map>

#include "converter/support/files.h"
#include "ir/constants/tensor.h"

namespace liteconv::huggingface {

class Weights {
 public:
  Weights(Files& files, const std::string& folder);

  bool Has(const std::string& name) const { return entries_.contains(name); }
  // In f32, as a view of the mapped file, and the same view each time. Refuses other sizes.
  const Tensor& Get(const std::string& name, const Ints& sizes);
  // Whether both are stored with the same bytes. The first then counts as used.
  bool IsCopyOf(const std::string& name, const std::string& original);
  // A weight that nothing uses stands for arithmetic that the graph would lack.
  void RequireAllUsed() const;

 private:
  struct Entry {
    std::string dtype;
    Ints sizes;
    Bytes bytes;
    std::optional<Tensor> floats;
  };

  void AddShard(const Bytes& file);

  std::map<std::string, Entry> entries_;
};

}  // namespace liteconv::huggingface
