// The files beside a model that hold its weights.
#pragma once

#include <map>
#include <string>

#include "converter/support/files.h"
#include "ir/base/bytes.h"

namespace liteconv::onnx {

class ExternalData {
 public:
  ExternalData(Files& files, std::string model) : files_(files), model_(std::move(model)) {}

  // Maps part of the file at `location`, which must be inside the model's folder.
  Bytes Read(const std::string& location, int64_t offset, int64_t size);

 private:
  Bytes Map(const std::string& location) const;

  Files& files_;
  std::string model_;
  std::map<std::string, Bytes> opened_;
};

}  // namespace liteconv::onnx
