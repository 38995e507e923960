#include "tools/cli/tflite_convert_flags.h"

#include <cmath>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace liteconv::cli {
namespace {

using Words = List<std::string>;

class Translator {
 public:
  Translator(const ForeignValues& given, ModelFlags& flags) : given_(given), flags_(flags) {}

  absl::Status Translate(std::string& model, std::string& output) {
    for (const ForeignFlag& flag : TfliteConvertFlags()) {
      if (Has(flag.name) && !flag.why_not.empty()) CannotHonour(flag.name, flag.why_not);
    }
    ImportOptions& import = flags_.options.import;
    Set("--output_file", output, ValueOf("--output_file"));
    Set("--saved_model_dir", model, ValueOf("--saved_model_dir"));
    Set("--graph_def_file", model, ValueOf("--graph_def_file"));
    Set("--input_arrays", import.inputs, Split("--input_arrays", ','));
    Set("--output_arrays", import.outputs, Split("--output_arrays", ','));
    Set("--saved_model_tag_set", import.tags, Split("--saved_model_tag_set", ','));
    Set("--saved_model_signature_key", import.signature, ValueOf("--saved_model_signature_key"));
    if (Has("--output_format") && ValueOf("--output_format") != "TFLITE")
      CannotHonour("--output_format", "convert writes TFLITE; to draw a graph, use inspect --svg");
    TranslateShapes();
    TranslateWeights();
    TranslateTypes();
    if (status_.ok() && Has("--reorder_across_fake_quant")) {
      std::cerr << "liteconv: note: --reorder_across_fake_quant: ops are always moved across a "
                   "fake quantization where the values stay the same, and never elsewhere\n";
    }
    return status_;
  }

 private:
  bool Has(const std::string& flag) const { return given_.contains(flag); }
  std::string ValueOf(const std::string& flag) const { return Has(flag) ? given_.at(flag) : ""; }
  Words Split(const std::string& flag, char separator) const {
    if (!Has(flag)) return {};
    return Words::From(std::vector<std::string>(absl::StrSplit(given_.at(flag), separator)));
  }

  void CannotHonour(const std::string& flag, std::string_view reason) {
    status_.Update(Wrong(flag, " cannot be honoured: ", reason));
  }

  template <typename T>
  void Set(const std::string& flag, T& ours, const T& value) {
    if (!Has(flag)) return;
    if (!ours.empty()) status_.Update(Wrong(flag, " says what another argument already does"));
    ours = value;
  }

  void TranslateShapes() {
    const Words shapes = Split("--input_shapes", ':');
    const Words& inputs = flags_.options.import.inputs;
    if (!shapes.empty() && shapes.size() != inputs.size()) {
      status_.Update(
          Wrong("--input_shapes needs one shape for each of --input_arrays, with "
                "colons between them"));
      return;
    }
    for (int64_t i = 0; i < shapes.size(); ++i)
      flags_.shapes.push_back(inputs[i] + '=' + shapes[i]);
  }

  void TranslateWeights() {
    const bool is_half = Has("--quantize_to_float16");
    if (is_half && !Has("--post_training_quantize"))
      status_.Update(Wrong("--quantize_to_float16 needs --post_training_quantize"));
    Set("--post_training_quantize", flags_.quantize, std::string(is_half ? "float16" : "dynamic"));
  }

  // Our name for the flag's type.
  std::string TypeOf(const std::string& flag, const std::string& otherwise) {
    const std::map<std::string, std::string> types = {
        {"FLOAT", "float32"}, {"INT8", "int8"}, {"UINT8", "uint8"}, {"QUANTIZED_UINT8", "uint8"}};
    if (!Has(flag)) return otherwise;
    if (types.contains(ValueOf(flag))) return types.at(ValueOf(flag));
    status_.Update(
        Wrong(flag, " is FLOAT, INT8, UINT8 or QUANTIZED_UINT8, not ", Quote(ValueOf(flag))));
    return otherwise;
  }

  void TranslateTypes() {
    const std::string type =
        TypeOf("--inference_type", flags_.io_type.empty() ? "float32" : flags_.io_type);
    if (TypeOf("--inference_input_type", type) != type) {
      CannotHonour("--inference_input_type",
                   "it must equal --inference_type; --input-type sets the inputs' type apart");
    }
    if (type != "float32" && Has("--inference_type") && Has("--post_training_quantize")) {
      CannotHonour("--post_training_quantize",
                   "it is for float models, and --inference_type asks for an integer one");
    }
    Set("--inference_type", flags_.io_type, type);
    const Words means = Split("--mean_values", ',');
    const Words deviations = Split("--std_dev_values", ',');
    if (means.size() != deviations.size()) {
      status_.Update(Wrong("--mean_values and --std_dev_values need one number each per input"));
    } else if (!means.empty() && type != "int8" && type != "uint8") {
      CannotHonour("--mean_values",
                   "it describes integer inputs of 8 bits; set --inference_type or --io-type, or "
                   "use --mean and --std");
    } else {
      for (int64_t i = 0; i < means.size(); ++i) AddScale(means[i], deviations[i], type);
    }
  }

  // real = (integer - mean) / deviation
  void AddScale(const std::string& mean_text, const std::string& deviation_text,
                const std::string& type) {
    const DType dtype = type == "int8" ? DType::kI8 : DType::kU8;
    double mean = 0;
    double deviation = 0;
    if (!absl::SimpleAtod(mean_text, &mean) || !(mean >= Lowest(dtype) && mean <= Highest(dtype))) {
      status_.Update(
          Wrong("--mean_values ", Quote(mean_text), " is no number in the range of ", type));
    } else if (!absl::SimpleAtod(deviation_text, &deviation) ||
               !(deviation > 1e-30 && deviation < 1e30)) {
      status_.Update(Wrong("--std_dev_values ", Quote(deviation_text), " is no positive number"));
    } else {
      const int64_t zero_point = std::lround(mean);
      if (static_cast<double>(zero_point) != mean) {
        std::cerr << Cat("liteconv: note: a zero point is an integer, so --mean_values ", mean,
                         " becomes ", zero_point, '\n');
      }
      flags_.options.input_scales.push_back({static_cast<float>(1 / deviation), zero_point});
    }
  }

  const ForeignValues& given_;
  ModelFlags& flags_;
  absl::Status status_;
};

}  // namespace

const List<ForeignFlag>& TfliteConvertFlags() {
  constexpr const char* kMadeUpRanges =
      "a made-up range gives wrong values; measure the ranges with --quantize int8 --calibration "
      "SAMPLES.npz";
  constexpr const char* kBuiltinsOnly =
      "liteconv writes builtin ops only; leave it out to see whether the model needs others";
  static const List<ForeignFlag> flags = {
      {"--output_file"},
      {"--saved_model_dir"},
      {"--graph_def_file"},
      {"--input_arrays"},
      {"--output_arrays"},
      {"--input_shapes"},
      {"--saved_model_tag_set"},
      {"--saved_model_signature_key"},
      {"--output_format"},
      {"--inference_type"},
      {"--inference_input_type"},
      {"--mean_values"},
      {"--std_dev_values"},
      {"--post_training_quantize", false},
      {"--quantize_to_float16", false},
      {"--reorder_across_fake_quant", false},
      // It only unlocks the other flags, which are always there.
      {"--enable_v1_converter", false},
      {"--default_ranges_min", true, kMadeUpRanges},
      {"--default_ranges_max", true, kMadeUpRanges},
      {"--keras_model_file", true, "reading it needs Keras; convert what model.export(DIR) writes"},
      {"--allow_custom_ops", false, kBuiltinsOnly},
      {"--target_ops", true, kBuiltinsOnly},
      {"--dump_graphviz_dir", true, "to draw a graph, use inspect --svg"},
  };
  return flags;
}

absl::Status TranslateFlags(const ForeignValues& given, std::string& model, std::string& output,
                            ModelFlags& flags) {
  return Translator(given, flags).Translate(model, output);
}

}  // namespace liteconv::cli
