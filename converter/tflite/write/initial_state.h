// The values with which a model's variables start, as the file stores them.
#pragma once

#include "ir/model.h"

namespace liteconv::tflite {

// A graph without inputs, with an output for each variable. Refuses a variable that the model's
// graphs do not all store alike.
std::unique_ptr<Graph> InitialState(const Model& model);

// The outputs of such a graph, for an app that holds the state itself.
List<MetadataEntry> AsMetadata(const Graph& initial_state);

}  // namespace liteconv::tflite
