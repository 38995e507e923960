// What the runtime needs of the tensors that a graph yields.
#pragma once

#include "passes/quantize/storage.h"

namespace liteconv::tflite {

// Copies the outputs that cannot be handed out as they are.
void SeparateOutputs(Graph& graph, Storage& storage, bool is_subgraph);

}  // namespace liteconv::tflite
