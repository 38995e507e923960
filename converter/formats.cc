#include "converter/formats.h"

#include "converter/huggingface/folder.h"
#include "converter/onnx/import.h"
#include "converter/source/format.h"
#include "converter/tensorflow/import.h"
#include "converter/tflite/read/reader.h"
#include "converter/xla/hlo/decode.h"
#include "converter/xla/import.h"
#include "converter/xla/stablehlo/decode.h"
#include "ir/text_form/parser.h"

namespace liteconv {
namespace {

Model ImportTextForm(const Source& source, const ImportOptions& options) {
  Require(options.inputs.empty() && options.outputs.empty() && options.shapes.empty(),
          Code::kOptionMismatch, Option::kInputs, ", ", Option::kOutputs, " and ", Option::kShapes,
          " do not apply to the text form", Advice("edit the file instead"));

  Require(options.allow_empty.empty(), Code::kOptionMismatch, Option::kAllowEmpty,
          " does not apply to the text form", Advice("write such a size as ?n"));
  return WithDefaultCode(Code::kDamagedFile,
                         [&] { return Parse(AsPlainText(source.content.text())); });
}

}  // namespace

void RequireOptionsApply(Format format, const ImportOptions& options) {
  const bool has_signatures = format == Format::kSavedModel || format == Format::kTflite;
  Require((has_signatures || options.signature.empty()) &&
              (format == Format::kSavedModel || options.tags.empty()),
          Code::kOptionMismatch, Option::kSignature, " and ", Option::kTags,
          " apply to a SavedModel, and this is none");
  Require(format == Format::kHuggingFace || !options.context, Code::kOptionMismatch,
          Option::kContext, " applies to a language model's folder, and this is none");
}

Model ImportModel(const Source& source, const ImportOptions& options) {
  RequireOptionsApply(source.format, options);
  switch (source.format) {
    case Format::kGraphDef:
    case Format::kTextGraphDef:
    case Format::kSavedModel:
      return tensorflow::Import(source, options);
    case Format::kTextForm:
      return ImportTextForm(source, options);
    case Format::kOnnx:
      return onnx::Import(source, options);
    case Format::kHlo:
      return xla::Import(xla::DecodeHlo(source.content), options);
    case Format::kStableHlo:
      return xla::Import(xla::stablehlo::DecodeFile(source.content), options);
    case Format::kHuggingFace:
      return huggingface::Folder(source, options).Import();
    case Format::kTflite:
      break;
  }
  return tflite::Import(source.content, options);
}

ModelOutline OutlineModel(const Source& source, const ImportOptions& options) {
  const Format format = source.format;
  if (format == Format::kTextForm || format == Format::kTflite || format == Format::kHuggingFace)
    return {};
  if (format == Format::kOnnx) return onnx::Outline(source);
  if (format == Format::kHlo) return xla::Outline(xla::DecodeHlo(source.content));
  if (format == Format::kStableHlo) return xla::Outline(xla::stablehlo::DecodeFile(source.content));
  return tensorflow::Outline(source, options);
}

List<FormatOps> SupportedOps() {
  return {{"tensorflow", tensorflow::SupportedOps()},
          {"onnx", onnx::SupportedOps()},
          {"hlo", xla::SupportedHloOps()},
          {"tflite", tflite::SupportedOps()},
          {"stablehlo", xla::stablehlo::SupportedOps()}};
}

}  // namespace liteconv
