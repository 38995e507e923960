// The values of a SavedModel's variables. Which key of the checkpoint belongs to which variable is
// read off the graph that restores them, which TensorFlow 1 and 2 both write.
#pragma once

#include <optional>

#include "converter/tensorflow/checkpoint/checkpoint.h"
#include "converter/tensorflow/graph/call_tree.h"

namespace liteconv::tensorflow {

// Whether an op changes a variable.
bool IsAssignment(std::string_view op);

bool IsVariable(std::string_view op);

// Where a handle comes from, looking through calls, identities and the arguments of loops.
Endpoint SourceOf(CallTree& tree, Endpoint endpoint);

class Variables {
 public:
  // `restore_op` is empty if there is no checkpoint.
  Variables(CallTree& tree, std::string restore_op, Files& files, std::string folder)
      : tree_(tree),
        restore_op_(std::move(restore_op)),
        files_(files),
        folder_(std::move(folder)) {}

  // The same view every time, so that signatures share their weights.
  Tensor Read(const proto::NodeDef& variable);
  // Gives the variable the value that it gets after it is restored. With none, reading it is
  // refused.
  void Assign(const proto::NodeDef& variable, std::optional<Tensor> value) {
    assigned_[&variable] = std::move(value);
  }
  // `read` gives the keys and the values of the table. Only the first for a table counts.
  void AddTable(const proto::NodeDef& table, std::function<List<Tensor>()> read);
  // What a variable's or a table's node stands for.
  List<Tensor> ContentOf(const proto::NodeDef& node);
  // Of all that were read.
  void VerifyChecksums() {
    if (checkpoint_) checkpoint_->VerifyChecksums();
  }

 private:
  struct Saved {
    std::string key;
    // For a part of a partitioned variable, which part it is.
    std::string part;
    std::optional<Tensor> value;
  };

  void TraceRestores();
  void TraceTwins();

  CallTree& tree_;
  std::string restore_op_;
  Files& files_;
  std::string folder_;
  std::optional<Checkpoint> checkpoint_;
  bool is_traced_ = false;
  std::map<std::string, std::function<List<Tensor>()>> tables_;
  absl::flat_hash_map<const proto::NodeDef*, Saved> saved_;
  absl::flat_hash_map<const proto::NodeDef*, std::optional<Tensor>> assigned_;
};

}  // namespace liteconv::tensorflow
