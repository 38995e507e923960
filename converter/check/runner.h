// Computes the outputs of a .tflite file: by our evaluator, or by the real runtime.
#pragma once

#include "converter/check/reference.h"
#include "converter/tflite/summary/summary.h"

namespace liteconv {

class TfliteRunner {
 public:
  // Without a `litert_library`, the file is read back and evaluated.
  TfliteRunner(Bytes file, std::string litert_library);

  const Bytes& file() const { return file_; }
  std::string engine() const;
  const tflite::FileSummary& summary() const { return summary_; }
  // An empty `key` means the only signature, or the default one.
  const tflite::SignatureSummary& Signature(const std::string& key) const;
  // Null if only the real runtime can run the file.
  const Graph* GraphOf(const tflite::SignatureSummary& signature);

  // Runs the reference's inputs. Where it has floats and the file has quantized integers, they are
  // converted. The tolerances widen to the file's own quantization steps.
  Difference Run(const tflite::SignatureSummary& signature, Reference reference);

 private:
  Bytes file_;
  std::string litert_library_;
  tflite::FileSummary summary_;
  List<std::string> allow_empty_;
  Model model_;
};

}  // namespace liteconv
