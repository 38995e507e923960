// The steps that the library's entries share. They refuse by throwing.
#pragma once

#include "converter/convert.h"
#include "passes/options.h"

namespace liteconv {

absl::Status CheckNames(const List<std::string>& given, const List<std::string>& known,
                        std::string_view flag, std::string_view kind);
absl::Status ValidateOptions(const ConvertOptions& options);
// The result refers to `options`.
PassOptions ToPassOptions(const ConvertOptions& options);

Module ImportSource(const std::string& source, const ConvertOptions& options);
void RunOnModule(const Module& module, const List<std::string>& passes, const PassOptions& options);
// The whole road from the source to a .tflite file.
ConvertSummary WriteModel(const std::string& source, const std::string& destination,
                          const ConvertOptions& options);

// The position of `wanted`; if that is empty, of the only key or the default one.
int64_t ChooseSignature(const List<std::string>& keys, const std::string& wanted);

}  // namespace liteconv
