// Building a subgraph's nodes anew in another graph, with some of them replaced.
#pragma once

#include <functional>

#include "ir/graph.h"

namespace liteconv {

// What stands for a value of the subgraph that comes earlier.
using CopyOf = std::function<Value(Value)>;
// What is to stand for a node's one result, or no value to have the node copied.
using Replacer = std::function<Value(Graph& graph, Value result, const CopyOf&)>;

Values InlineWith(Graph& graph, const Graph& subgraph, const Values& arguments,
                  const Replacer& replace);

// The same constant, quantized constant or `dims` node in any other graph; no value for the rest.
Value Recreate(Graph& graph, Value value);

}  // namespace liteconv
