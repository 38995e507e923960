// How far a model's outputs may be from the right ones.
#pragma once

#include <string>

#include "ir/graph.h"

namespace liteconv {

struct Tolerance {
  // Of the largest difference, as a fraction of the largest expected magnitude.
  double fraction = 1e-3;
  // The distance between the output's quantization levels, or zero. Some steps are allowed.
  double step = 0;
  // If not zero, only the root mean square counts, as a fraction of the expected one's.
  double rms = 0;

  // The looser of each.
  Tolerance Or(const Tolerance& other) const;
};

// One per output, from how the graph quantizes its activations.
List<Tolerance> TolerancesOf(const Graph& graph);

struct Difference {
  bool is_tolerable = false;
  // For a message: the difference, and what is allowed.
  std::string text;
};

// Compares one output over all samples, as a whole and in its parts of different range. With
// `finite_only`, elements that are expected to be NaN or infinite are left out, and at least one
// must remain.
Difference Compare(const List<Tensor>& actual, const List<Tensor>& expected,
                   const Tolerance& tolerance, bool finite_only);

// Whether `holds` is true of the node, or of one in its subgraphs.
bool IsOrRuns(const Node& node, bool (*holds)(const Node&));

}  // namespace liteconv
