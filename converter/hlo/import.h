// Imports XLA's HloModuleProto, as JAX writes it or as XLA dumps it.
#pragma once

#include <string>

#include "converter/source/import_options.h"
#include "converter/source/outline.h"
#include "converter/source/supported_op.h"
#include "ir/graph.h"

namespace liteconv::hlo {

Module Import(const std::string& path, const ImportOptions& options);
ModelOutline Outline(const std::string& path);

// In alphabetical order.
List<SupportedOp> SupportedOps();

}  // namespace liteconv::hlo
