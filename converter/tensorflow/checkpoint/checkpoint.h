// Reads a checkpoint: an index in LevelDB's table format, and shards that hold the tensors' bytes.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "converter/support/files.h"
#include "ir/constants/tensor.h"

namespace liteconv::tensorflow {

class Checkpoint {
 public:
  // Reads the index in a SavedModel's folder.
  Checkpoint(Files& files, std::string folder);

  // A view of the mapped shard, unless the tensor was saved in pieces. `part` is empty, or names a
  // slice of it as RestoreV2 does.
  Tensor Read(const std::string& key, const std::string& part = "");
  // Of the tensors that were read since the last call. Most are done by then, in the background.
  void VerifyChecksums();

 private:
  struct Unverified {
    std::string file, key;
    Bytes bytes;
    uint32_t checksum;

    void Verify() const;
  };

  Tensor ReadEntry(const std::string& key);
  const Tensor& Assembled(const std::string& key);
  void VerifyInBackground();
  template <typename Message>
  Message Entry(const std::string& key) const;

  Files& files_;
  std::string folder_;
  absl::flat_hash_map<std::string, std::string> index_;
  absl::flat_hash_map<int, Bytes> shards_;
  std::map<std::string, Tensor> assembled_;
  int shard_count_ = 0;
  List<Unverified> unverified_;
  std::vector<std::future<void>> verifying_;
};

}  // namespace liteconv::tensorflow
