#include "converter/onnx/properties.h"

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"

namespace liteconv::onnx {
namespace {

// From Python's {0: 'person', 1: "potter's wheel"}. Empty for any other text.
List<std::string> ParseNames(absl::string_view text) {
  List<std::string> names;
  while (absl::ConsumePrefix(&text, Cat(names.empty() ? "{" : ", ", names.size(), ": "))) {
    if (text.empty() || (text[0] != '\'' && text[0] != '"')) return {};
    size_t end = 1;
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    if (end >= text.size() || !absl::CUnescape(text.substr(1, end - 1), &names.emplace_back()))
      return {};
    text.remove_prefix(end + 1);
  }
  return text == "}" ? names : List<std::string>();
}

}  // namespace

Metadata MetadataOf(const ModelFile& model) {
  Metadata metadata;
  for (const proto::StringStringEntryProto& entry : model.properties()) {
    if (entry.key() == "names") metadata.labels = ParseNames(entry.value());
    if (entry.key() == "author" && entry.value() == "Ultralytics") metadata.pixel_divisor = 255;
  }
  return metadata;
}

}  // namespace liteconv::onnx
