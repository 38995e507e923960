#pragma once

#include <string>

#include "ir/graph.h"

namespace liteconv {

// In Graphviz's language: a box per op, which lists its weights, and types along the edges.
std::string ToDot(const Module& module);

}  // namespace liteconv
