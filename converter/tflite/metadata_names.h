// The entries of a .tflite file's metadata that liteconv itself writes.
#pragma once

#include <string_view>

namespace liteconv::tflite {

inline constexpr std::string_view kMinRuntimeVersion = "min_runtime_version";
// With a variable's name, that of its first value in a file with explicit state. The bytes repeat
// to fill the tensor.
inline constexpr std::string_view kInitialStatePrefix = "initial_state:";

}  // namespace liteconv::tflite
