// What there is to know about a model of any format.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "converter/bundle/chat.h"
#include "converter/description/description.h"
#include "converter/inspect/transposes.h"
#include "converter/options.h"
#include "converter/source/outline.h"
#include "converter/tflite/summary/summary.h"

namespace liteconv {

struct Inspection {
  // Absent for a .tflite file.
  std::optional<ModelOutline> source;
  // Of the file, or of what the source converts to; absent if that is refused.
  std::optional<tflite::FileSummary> file;
  // Why the source cannot be converted, or the .tflite file cannot be read into a graph.
  std::string refusal;
  List<SurvivingTranspose> transposes;
  // For Graphviz; empty after a refusal.
  std::string dot;
  // For a .litertlm file, of which `file` is the decoder.
  std::optional<bundle::Summary> bundle;
  // What `file` tells apps about itself.
  std::optional<description::Summary> description;
};

// An error only if nothing can be told.
absl::StatusOr<Inspection> Inspect(const std::string& model, const ConvertOptions& options);

// Runs Graphviz's dot.
absl::Status WriteSvg(const Inspection& inspection, const std::string& destination,
                      const Host& host = {});

}  // namespace liteconv
