// Finds the state of a streaming model: outputs that the caller feeds to an input in the next call.
#pragma once

#include "passes/quantize/statistics.h"

namespace liteconv {

struct Feedback {
  Value input, output;
};

// These are the variables. In a graph without any, they are taken to be an input and an output of
// one type and of like ranges, in a graph that has others of both besides. Several of one type pair
// up in their order.
List<Feedback> FindFeedback(const Graph& graph, const Statistics& statistics);

}  // namespace liteconv
