// Adding nodes. What can be computed while converting is computed at once, so an importer can read
// a shape operand right after building it.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace liteconv {

Values BuildAll(Graph& graph, const Op& op, const Values& operands, Attrs attrs = {});
// For an op with at least one operand and one result.
Value Build(const Op& op, const Values& operands, Attrs attrs = {});
// The same op as `node` on other operands, with `changes` to its attributes.
Value Rebuild(const Node& node, const Values& operands, const Attrs& changes = {});

// Values that can stand in for the node's results without running it: its operand, constants or
// expressions of dynamic sizes. Empty if there are none.
Values Fold(const Node& node);

}  // namespace liteconv
