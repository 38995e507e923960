#include "converter/formats.h"

#include "converter/hlo/import.h"
#include "converter/onnx/import.h"
#include "converter/source/format.h"
#include "converter/source/mapped_file.h"
#include "converter/tensorflow/import.h"
#include "ir/text/parser.h"

namespace liteconv {
namespace {

Module ImportTextForm(const std::string& path, const ImportOptions& options) {
  Require(options.inputs.empty() && options.outputs.empty() && options.shapes.empty(),
          "--inputs, --outputs and --shape do not apply to the text form; edit the file instead");
  const Bytes content = MapFile(path);
  return Parse(WithoutByteOrderMark(content.text()));
}

}  // namespace

Module ImportModel(const std::string& path, const ImportOptions& options) {
  const Format format = DetectFormat(path);
  Require(format == Format::kSavedModel || (options.signature.empty() && options.tags.empty()),
          "--signature and --tags apply to a SavedModel, and this is none");
  switch (format) {
    case Format::kGraphDef:
    case Format::kTextGraphDef:
    case Format::kSavedModel:
      return tensorflow::Import(path, format, options);
    case Format::kTextForm:
      return ImportTextForm(path, options);
    case Format::kOnnx:
      return onnx::Import(path, options);
    case Format::kHlo:
      return hlo::Import(path, options);
    case Format::kTflite:
      break;
  }
  Refuse("this is a .tflite file already");
}

List<FormatOps> SupportedOps() {
  return {{"tensorflow", tensorflow::SupportedOps()},
          {"onnx", onnx::SupportedOps()},
          {"hlo", hlo::SupportedOps()}};
}

}  // namespace liteconv
