// What a conversion is told, and what it tells.
#pragma once

#include <map>
#include <ostream>
#include <string>

#include "converter/host.h"
#include "converter/quantize/options.h"
#include "converter/source/import_options.h"
#include "passes/kernels/platform.h"

namespace liteconv {

// real = scale * (integer - zero_point)
struct InputScale {
  float scale;
  int64_t zero_point;
};

template <>
inline constexpr bool kIsOptionItem<InputScale> = true;

// The element type in which the file is to take an input or give an output.
struct InterfaceType {
  // Empty for all inputs, or all outputs, that can have the type.
  std::string name;
  DType dtype;
};

template <>
inline constexpr bool kIsOptionItem<InterfaceType> = true;

// Where a model's variables live: inside the file, or with the app as inputs and outputs.
enum class StateForm { kVariables, kExplicit };

// What MediaPipe and Android Studio are to run a model as.
enum class Task { kClassification, kDetection, kSegmentation };

struct CameraOptions {
  // The model takes x, and computes (x - mean) / deviation itself. Each has one number, or one for
  // each channel.
  std::vector<double> mean, deviation;
  // A text file with the name of a class on each line.
  std::string labels;
  // With labels, it follows from the outputs' shapes by default.
  std::optional<Task> task;

  bool normalizes() const { return !mean.empty() || !deviation.empty(); }
};

struct ConvertOptions {
  ImportOptions import;
  QuantizeOptions quantize;
  // None, or one per input: how the integers of `quantize.io_type` stand for its values.
  List<InputScale> input_scales;
  Platform platform;
  // For the micro target: a header to write as well, with the model as an array.
  std::string c_array;
  bool channels_last = false;
  // Evaluates the source and the written file, and refuses if they differ.
  bool verify = false;
  List<std::string> disabled_rules;
  // The passes after which the graph goes to `log`: their names, "import", "quantize" or "all".
  List<std::string> print_after;
  std::ostream* log = nullptr;
  // The rules of which each try becomes a remark to `host.report`.
  List<std::string> explained_rules;
  Host host;
  // These narrow integers, such as int64 token ids to int32, or pass floats as integers.
  List<InterfaceType> input_types;
  List<InterfaceType> output_types;
  // By default inside the file, unless the source is a .tflite file that has them explicit.
  std::optional<StateForm> state;
  CameraOptions camera;
  // If set, it sees the .tflite file before that is written.
  std::function<void(const Bytes& file)> observe_file;
};

struct ConvertSummary {
  // How often each builtin op occurs.
  std::map<std::string, int64_t> ops;
  int64_t bytes = 0;
  std::string min_runtime_version;
  // Further lines for the user: what stayed float, the error of quantization, warnings.
  // `Host::report` gets the same as data.
  List<std::string> notes;
};

}  // namespace liteconv
