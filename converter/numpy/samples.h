// Cutting a user's arrays into the tensors of one run after another.
#pragma once

#include "converter/numpy/npz.h"
#include "ir/graph.h"

namespace liteconv {

// For each sample, one tensor per input or output node of `interface`, in the node's type. Arrays
// are matched by name; a lone array without one serves a lone node. An array is many samples if it
// has one more leading axis than its node, or rows where the node has a batch of 1 or a dynamic
// one.
List<List<Tensor>> ToSamples(const List<NamedTensor>& arrays, const List<Node*>& interface,
                             bool finite_only);

}  // namespace liteconv
