// What each command does, once its arguments are parsed. Each returns the exit status.
#pragma once

#include <string>

#include "converter/convert.h"
#include "converter/support/run_files.h"

namespace liteconv::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kRefused = 1;
inline constexpr int kWrongUsage = 2;

// The flags of every command that reads a model.
struct ModelFlags {
  ConvertOptions options;
  // As typed: NAME=1,?,3.
  std::vector<std::string> shapes;
  // As typed: NAME=int32, or the type alone.
  std::vector<std::string> input_types, output_types;
  // As typed: a path, or KEY=PATH.
  std::vector<std::string> calibration;
  std::string quantize, max_error, io_type, target, runtime, state, task;
  bool has_events = false;
  bool events_name_flags = false;
};

// Each model is a path, or KEY=PATH.
int ConvertCommand(const std::vector<std::string>& models, const std::string& output,
                   const std::string& html, const ModelFlags& flags);
int OptCommand(const std::string& model, const List<std::string>& passes, const ModelFlags& flags);
int RunCommand(const std::string& model, const std::string& samples, const std::string& output,
               const ModelFlags& flags);
int RecordCommand(const std::string& model, const std::string& samples, const std::string& output,
                  const ModelFlags& flags);
int InspectCommand(const std::string& model, bool as_json, const std::string& svg,
                   const std::string& html, const ModelFlags& flags);
// An empty `format` means all.
int OpsCommand(const std::string& format);
int KernelsCommand();

// Prints the error and returns its exit status.
int Fail(const absl::Status& status);
// Success, unless standard output could not be written.
int Flush();
// Where text for the user goes: to standard error, if one of the outputs takes standard output.
std::ostream& ConsoleBeside(const List<std::string>& outputs);

// The disk, as the files of one run that spans several calls of the library.
std::shared_ptr<RunFiles> NewRunFiles();

absl::StatusOr<ConvertOptions> ToOptions(const ModelFlags& flags);

// A mistake in the command line.
template <typename... Parts>
absl::Status Wrong(const Parts&... parts) {
  return absl::InvalidArgumentError(Cat(parts...));
}

}  // namespace liteconv::cli
