// Brings a model's outputs into the form that a task of MediaPipe reads.
#pragma once

#include "converter/description/description.h"
#include "converter/options.h"

namespace liteconv {

struct TaskOutputs {
  // One for each output.
  List<description::Role> roles;
  List<Diagnostic> notes;
};

Task LikelyTask(const Graph& graph);

// The input is channels-last by now. `labels` is their number, or 0. Refuses outputs of no form
// that it knows.
TaskOutputs AdaptOutputs(Graph& graph, Task task, const ConvertOptions& options,
                         bool was_channels_first, int64_t labels);

void RequireLabelsFor(Dim classes, int64_t labels);

}  // namespace liteconv
