// The library's entry. InvalidArgument means that the options are wrong, Internal that liteconv is
// at fault, and any other error that the model was refused. Any number of threads may call it at
// once.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "converter/options.h"
#include "passes/platform.h"

namespace liteconv {

// The file at `destination` appears whole or stays as it was. If its name ends in .litertlm, it is
// a language model's bundle.
absl::StatusOr<ConvertSummary> Convert(const std::string& source, const std::string& destination,
                                       const ConvertOptions& options);

struct KeyedModel {
  // Its signature's key. If it is empty, a lone model keeps its own keys, and one of several takes
  // its file's name.
  std::string key;
  std::string path;
};

template <>
inline constexpr bool kIsOptionItem<KeyedModel> = true;

// The same for models that become the signatures of one file, and share their equal weights.
absl::StatusOr<ConvertSummary> ConvertModels(const List<KeyedModel>& models,
                                             const std::string& destination,
                                             const ConvertOptions& options);

// The model in the text form, after `passes`.
absl::StatusOr<std::string> Optimize(const std::string& source, const List<std::string>& passes,
                                     const ConvertOptions& options);

// Evaluates the model on the .npz or .npy file `samples`, and writes its outputs as an .npz file.
// A language model's folder takes a text. Returns the number of runs.
absl::StatusOr<int64_t> RunModel(const std::string& model, const std::string& samples,
                                 const std::string& destination, const ConvertOptions& options);

// Writes the inputs and outputs of one run as an .npz file. The inputs are the first of `samples`,
// which are as for calibration, or seeded ones if that is empty.
absl::Status RecordRun(const std::string& model, const std::string& samples,
                       const std::string& destination, const ConvertOptions& options);

}  // namespace liteconv
