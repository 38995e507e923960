// The quantization stage of a conversion.
#pragma once

#include "converter/quantize/options.h"
#include "converter/quantize/proxy.h"
#include "converter/support/files.h"
#include "ir/model.h"
#include "passes/options.h"
#include "passes/quantize/ports.h"

namespace liteconv {

// Refuses a combination of options that makes no sense.
void ValidateQuantizeOptions(const QuantizeOptions& options, const Platform& platform);

// Takes legalized graphs, and leaves them ready for the writer. `files` has the samples. Returns
// notes and warnings. Only a language model has a `proxy`. `named` has the exceptions to
// `options.io_type`.
List<Diagnostic> QuantizeModel(Model& model, const QuantizeOptions& options,
                               const PassOptions& passes, Files& files,
                               const Proxy* proxy = nullptr, const IntegerPorts& named = {});

}  // namespace liteconv
