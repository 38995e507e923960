// What each command does, once its arguments are parsed. Each returns the exit status.
#pragma once

#include <string>

#include "converter/convert.h"

namespace liteconv::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kRefused = 1;
inline constexpr int kWrongUsage = 2;

// The flags of every command that reads a model.
struct ModelFlags {
  ConvertOptions options;
  // As typed: NAME=1,?,3.
  std::vector<std::string> shapes;
  std::string quantize, io_type, target, runtime;
};

int ConvertCommand(const std::string& model, const std::string& output, const ModelFlags& flags);
int OptCommand(const std::string& model, const List<std::string>& passes, const ModelFlags& flags);
// An empty `format` means all.
int OpsCommand(const std::string& format);

// Prints the error and returns its exit status.
int Fail(const absl::Status& status);
absl::StatusOr<ConvertOptions> ToOptions(const ModelFlags& flags);

}  // namespace liteconv::cli
