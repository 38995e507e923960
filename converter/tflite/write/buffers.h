// The constants of a model. They follow the FlatBuffer's tables in the file, and go there straight
// from the source, a block at a time.
#pragma once

#include <unordered_map>

#include "absl/container/flat_hash_map.h"
#include "converter/support/files.h"
#include "ir/constants/tensor.h"

namespace liteconv::tflite {

class Buffers {
 public:
  // The buffer's index in the model. Tensors with the same bytes share one. Index 0 is the format's
  // empty buffer.
  uint32_t Add(const Tensor& constant);

  // The same for i8 elements that the file holds in 4 bits, and for their scales in f16.
  uint32_t AddNibbles(const Tensor& levels);
  uint32_t AddBlockScales(const SharedQuantization& quantization);

  // Without the empty one.
  int64_t count() const { return tensors_.size(); }
  int64_t byte_size(int64_t i) const { return tensors_[i].byte_size(); }

  // The first 8 bytes or more of the buffer with this index.
  std::string Beginning(uint32_t index) const;

  // Where each buffer's data starts if the tables end at `start`, and lastly where the file ends.
  // Each is aligned, and has room for a vector's length before it.
  Ints Place(int64_t start) const;
  // Everything from `start` to the end of the file.
  void Write(Output& file, int64_t start) const;

 private:
  uint64_t ContentHash(int64_t i);

  List<Tensor> tensors_;
  // Most tensors differ in their size or first bytes, and are never read just to be compared.
  absl::flat_hash_map<std::pair<int64_t, std::string>, Ints> by_beginning_;
  absl::flat_hash_map<int64_t, uint64_t> content_hashes_;
  // Signatures share these, which would have to be computed to be found equal.
  std::unordered_multimap<size_t, std::pair<Tensor, uint32_t>> nibbles_;
  absl::flat_hash_map<SharedQuantization, uint32_t> block_scales_;
};

}  // namespace liteconv::tflite
