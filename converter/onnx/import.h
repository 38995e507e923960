// Imports ONNX models.
#pragma once

#include <string>

#include "converter/source/import_options.h"
#include "converter/source/outline.h"
#include "converter/source/supported_op.h"
#include "ir/graph.h"

namespace liteconv::onnx {

Module Import(const std::string& path, const ImportOptions& options);
ModelOutline Outline(const std::string& path);

// In alphabetical order.
List<SupportedOp> SupportedOps();

}  // namespace liteconv::onnx
