// The quantization stage of a conversion.
#pragma once

#include "converter/quantize/options.h"
#include "passes/options.h"
#include "passes/quantize/storage.h"

namespace liteconv {

// Kernels that the source has, and that are kept in every mode.
struct SourceKernels {
  bool int16 = false;
  bool hybrid = false;
};

struct QuantizedModule {
  Storage storage;
  // Lines for the user, each starting with "error:", "float:" or "warning:".
  List<std::string> notes;
};

// What is wrong with this combination of options, or nothing.
std::string CheckQuantizeOptions(const QuantizeOptions& options);

// Takes legalized graphs, and leaves them ready for the writer.
QuantizedModule QuantizeModule(const Module& module, const QuantizeOptions& options,
                               const PassOptions& passes, SourceKernels source = {});

}  // namespace liteconv
