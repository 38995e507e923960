// A model as one HTML file that needs no other. The web page shows the same.
#pragma once

#include <optional>
#include <string>

#include "converter/options.h"
#include "converter/source/outline.h"
#include "converter/support/run_files.h"
#include "converter/tflite/summary/diagram.h"
#include "converter/tflite/summary/summary.h"

namespace liteconv::cli {

class HtmlView {
 public:
  // Makes a conversion with `options` tell this object what it finds. `files` serve that
  // conversion.
  void Watch(ConvertOptions& options, const std::shared_ptr<RunFiles>& files);

  std::string ToHtml(const std::string& model,
                     const std::optional<ModelOutline>& source = {}) const;

 private:
  std::string Remarks() const;
  std::string Figures() const;
  std::string Layers() const;

  std::optional<tflite::FileSummary> file_;
  List<tflite::Diagram> diagrams_;
  int64_t source_bytes_ = 0;
  List<LayerError> layers_;
  List<Diagnostic> diagnostics_;
};

}  // namespace liteconv::cli
