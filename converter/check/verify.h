// Holds a written file against the source that it came from.
#pragma once

#include "converter/check/runner.h"
#include "converter/options.h"

namespace liteconv {

// What post-training quantization may cost.
Tolerance ToleranceOf(QuantizeMode mode);

// Says how well they agree. If they do not, refuses and names the step that changed the values.
std::string VerifyModel(const Model& imported, TfliteRunner& written, const ConvertOptions& options,
                        Files& files, bool is_language_model);

}  // namespace liteconv
