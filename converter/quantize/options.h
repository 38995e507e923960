#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "ir/types/type.h"

namespace liteconv {

// Post-training quantization. What the source has quantized already is kept in every mode.
// kAuto picks a precision for each layer, for the least latency within `max_error`.
enum class QuantizeMode { kNone, kFloat16, kDynamic, kInt8, kInt16x8, kAuto, kInt4 };

// Whether the mode rounds activations, to ranges that samples have to show.
inline bool NeedsSamples(QuantizeMode mode) {
  return mode == QuantizeMode::kInt8 || mode == QuantizeMode::kInt16x8 ||
         mode == QuantizeMode::kAuto;
}

struct LayerError {
  std::string layer, precision;
  // Of the outputs when only this layer is quantized, as a fraction of their variation.
  double error;
};

struct QuantizeOptions {
  QuantizeMode mode = QuantizeMode::kNone;
  // An .npz or .npy file of sample inputs, a folder of those or of images, or for a language model
  // a text.
  std::string calibration;
  // Of the inputs and outputs that are float in the source.
  std::optional<DType> io_type;
  // Globs of source nodes.
  List<std::string> keep_float;
  // Called, by one thread at a time, as samples are run.
  std::function<void(int64_t done, int64_t total)> progress;
  // The largest error of any output, as a fraction of its variation between samples.
  std::optional<double> max_error;
  // By signature key, files that take the place of `calibration`.
  std::map<std::string, std::string> signature_calibration;
  // How many 4-bit weights share a scale. 32 by default.
  std::optional<int64_t> block_size;
  // If set, and there are samples, it is told of each quantized layer. Each takes half a run.
  std::function<void(const LayerError&)> observe_layer;

  // Empty if the signature has no samples.
  const std::string& CalibrationOf(const std::string& key) const {
    const auto own = signature_calibration.find(key);
    return own == signature_calibration.end() ? calibration : own->second;
  }
  List<std::string> CalibrationFiles() const {
    List<std::string> paths;
    if (!calibration.empty()) paths.push_back(calibration);
    for (const auto& [key, path] : signature_calibration) paths.push_back(path);
    return paths;
  }
};

}  // namespace liteconv
