// A .tflite file's ops and what joins them, for a picture. It too needs only the file's tables.
#pragma once

#include <string>

#include "ir/base/bytes.h"
#include "ir/base/list.h"

namespace liteconv::tflite {

struct Diagram {
  struct Box {
    // A builtin's name, or "input" or "output".
    std::string op;
    // Of its first result.
    std::string name, type;
    // The types of its constant operands.
    List<std::string> weights;
    // The earlier boxes that it reads.
    List<int64_t> sources;
  };

  std::string name;
  List<Box> boxes;
};

// One for each subgraph.
List<Diagram> DiagramsOf(const Bytes& content);

}  // namespace liteconv::tflite
