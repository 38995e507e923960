// Imports TensorFlow's GraphDefs and SavedModels.
#pragma once

#include <string>

#include "converter/source/format.h"
#include "converter/source/import_options.h"
#include "converter/source/outline.h"
#include "converter/source/supported_op.h"
#include "ir/graph.h"

namespace liteconv::tensorflow {

Module Import(const std::string& path, Format format, const ImportOptions& options);
ModelOutline Outline(const std::string& path, Format format, const ImportOptions& options);

// In alphabetical order.
List<SupportedOp> SupportedOps();

}  // namespace liteconv::tensorflow
