// What the signatures of one model share while they are imported.
#pragma once

#include "converter/tensorflow/call_tree.h"
#include "converter/tensorflow/variables.h"

namespace liteconv::tensorflow {

struct Model {
  Model(const ProtoFile& file, const proto::GraphDef& graph, std::string restore_op = "",
        std::filesystem::path folder = {})
      : file(file),
        graph(graph),
        tree(graph),
        variables(tree, std::move(restore_op), std::move(folder)) {}

  const ProtoFile& file;
  const proto::GraphDef& graph;
  CallTree tree;
  Variables variables;
};

}  // namespace liteconv::tensorflow
