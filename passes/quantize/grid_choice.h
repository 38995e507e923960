// Turns the ranges that calibration saw into grids that integer kernels accept.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "passes/kernels/integer_forms.h"
#include "passes/quantize/feedback.h"
#include "passes/quantize/grid.h"
#include "passes/quantize/statistics.h"

namespace liteconv {

// The nodes that are to run on integers, with the kind of kernel of each.
using IntegerNodes = absl::flat_hash_map<const Node*, IntegerKernel>;

// A grid of type `dtype` for each value with a usable range, except for those that vanish inside a
// kernel with a fused clamp. Values that a kernel wants on one grid get the one that spans them
// all.
absl::flat_hash_map<ValueId, Grid> ChooseGrids(const List<Node*>& order,
                                               const IntegerNodes& kernels,
                                               const List<Feedback>& feedback,
                                               const Statistics& statistics, DType dtype,
                                               bool clips);

}  // namespace liteconv
