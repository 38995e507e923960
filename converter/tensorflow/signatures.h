// Imports the signatures of one model, which share its variables.
#pragma once

#include "converter/source/import_options.h"
#include "converter/tensorflow/graph/source_model.h"
#include "converter/tensorflow/interface.h"
#include "ir/model.h"

namespace liteconv::tensorflow {

// A variable that none of them changes is a constant.
Model ImportSignatures(SourceModel& model, const List<Interface>& interfaces,
                       const ImportOptions& options);

}  // namespace liteconv::tensorflow
