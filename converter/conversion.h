// One model's way through the stages: import, optimize, quantize and write. Each stage refuses by
// throwing.
#pragma once

#include <optional>

#include "converter/explanation.h"
#include "converter/huggingface/folder.h"
#include "converter/options.h"
#include "converter/quantize/proxy.h"
#include "converter/several_models.h"
#include "converter/source/format.h"
#include "ir/base/allowance.h"
#include "ir/model.h"
#include "passes/options.h"
#include "passes/quantize/ports.h"

namespace liteconv {

// What `options` mean for the passes, without anything that watches them.
PassOptions ToPassOptions(const ConvertOptions& options);

class Conversion {
 public:
  // Imports the source, to compute in float32. `options` must outlive this object.
  Conversion(const List<KeyedSource>& sources, const ConvertOptions& options);
  Conversion(const Source& source, const ConvertOptions& options)
      : Conversion({{"", source}}, options) {}
  Conversion(const Conversion&) = delete;
  Conversion& operator=(const Conversion&) = delete;

  // As the last stage left it.
  Model& model() { return model_; }
  // Null unless the source is a language model's folder.
  huggingface::Folder* language_model() { return language_model_.get(); }
  // What the stages so far have to tell the user.
  const List<Diagnostic>& notes() const { return notes_; }

  // Runs these passes in place of the stages below.
  void RunOnly(const List<std::string>& passes);
  // Merges equal graphs and runs the default pipeline.
  void Optimize();
  // Quantizes the optimized model and writes it. That ends the metering of the allowance.
  ConvertSummary Write(Output& output);

 private:
  void UnfoldQuantizedTypes(Graph& graph);
  void UseHybridKernels();
  std::optional<Proxy> OptimizedProxy();
  void Run(const List<std::string>& passes);

  Files& files_;
  const ConvertOptions& options_;
  std::optional<Allowance::Meter> meter_{std::in_place};
  Explanation explanation_;
  PassOptions passes_;
  std::unique_ptr<huggingface::Folder> language_model_;
  Model model_;
  List<Diagnostic> notes_;
  IntegerPorts ports_;
  // The source's quantized types that the model holds in a wider form. Writing would lose them.
  Types widened_;
  bool lacks_scales_ = false;
};

// The position of `wanted`; if that is empty, of the only key or the default one.
int64_t ChooseSignature(const List<std::string>& keys, const std::string& wanted);

}  // namespace liteconv
