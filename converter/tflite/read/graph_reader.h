// Translates a signature's operators, and those of the subgraphs that they call.
#pragma once

#include "converter/source/import_failures.h"
#include "converter/source/input_shapes.h"
#include "converter/tflite/read/model_file.h"
#include "converter/tflite/read/resources.h"

namespace liteconv::tflite {

void ReadGraph(const ModelFile& file, const EntryPoint& entry, const InputShapes& shapes,
               Graph& graph, Resources& resources, ImportFailures& failures);

}  // namespace liteconv::tflite
