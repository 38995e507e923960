// The source formats, and the importer of each.
#pragma once

#include <string>

#include "converter/source/format.h"
#include "converter/source/import_options.h"
#include "converter/source/outline.h"
#include "converter/source/supported_op.h"
#include "ir/model.h"

namespace liteconv {

void RequireOptionsApply(Format format, const ImportOptions& options);
Model ImportModel(const Source& source, const ImportOptions& options);

// Empty for the text form, a language model and .tflite.
ModelOutline OutlineModel(const Source& source, const ImportOptions& options);

struct FormatOps {
  std::string format;
  List<SupportedOp> ops;
};

// From the importers' own tables.
List<FormatOps> SupportedOps();

}  // namespace liteconv
