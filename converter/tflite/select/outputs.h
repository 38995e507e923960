// What the runtime needs of the tensors that a graph yields.
#pragma once

#include "converter/tflite/kernel.h"
#include "passes/kernels/platform.h"

namespace liteconv::tflite {

// Copies the outputs that cannot be handed out as they are. Those `inside` go to variables.
void SeparateOutputs(Graph& graph, bool is_subgraph, const Platform& platform,
                     const List<Node*>& inside);

// The Python interpreter cannot return an empty tensor that points to memory, as one does that was
// allocated while the model ran. This appends a copy of each such output of a main graph.
void CopyEmptyOutputs(Graph& graph, List<Kernel>& kernels);

}  // namespace liteconv::tflite
