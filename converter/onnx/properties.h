// What Ultralytics' exporter notes about a model, in its properties.
#pragma once

#include "converter/onnx/file/model_file.h"
#include "ir/model.h"

namespace liteconv::onnx {

Metadata MetadataOf(const ModelFile& model);

}  // namespace liteconv::onnx
