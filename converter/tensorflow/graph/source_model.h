// A TensorFlow model's graph, functions and variables, which all its signatures share.
#pragma once

#include <algorithm>

#include "converter/tensorflow/graph/call_tree.h"
#include "converter/tensorflow/graph/variables.h"
#include "ir/base/limits.h"

namespace liteconv::tensorflow {

struct SourceModel {
  SourceModel(Files& files, const ProtoFile& file, const proto::GraphDef& graph,
              std::string restore_op = "", std::string folder = {})
      : file(file),
        graph(graph),
        files(files),
        folder(folder),
        tree(file, graph),
        variables(tree, std::move(restore_op), files, std::move(folder)) {}

  const ProtoFile& file;
  const proto::GraphDef& graph;
  Files& files;
  // Empty for a GraphDef.
  std::string folder;
  CallTree tree;
  Variables variables;

  // Counts the nodes that are visited for branches and loops, which nesting multiplies.
  void CountVisit() {
    constexpr int64_t kFree = 50'000;
    constexpr int64_t kPerNode = 64;
    const int64_t most = std::min(kFree + kPerNode * tree.id_limit(), limits::kNodes / 4);
    Require(++visits_ <= most, Code::kOverLimit,
            "the branches and loops are too large or nest too deeply: ",
            "they need more than the limit of ", most, " steps");
  }

 private:
  int64_t visits_ = 0;
};

}  // namespace liteconv::tensorflow
