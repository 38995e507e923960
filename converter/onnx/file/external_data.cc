#include "converter/onnx/file/external_data.h"

#include <algorithm>

#include "converter/source/format.h"
#include "converter/support/paths.h"

namespace liteconv::onnx {
namespace {

std::string Resolved(Files& files, const std::string& path) {
  try {
    return files.Resolve(path);
  } catch (const Refusal& refusal) {
    Refuse(refusal.diagnostic(), Advice("copy it along with the model, under this name"));
  }
}

bool IsInside(const std::string& file, const std::string& folder) {
  const List<std::string> start = NamesAlong(folder);
  const List<std::string> whole = NamesAlong(file);
  return std::ranges::mismatch(start, whole).in1 == start.end();
}

}  // namespace

Bytes ExternalData::Map(const std::string& location) const {
  constexpr std::string_view kOutside = "outside the model's folder, where liteconv does not read";
  Require(!location.empty() && location.find('\0') == std::string::npos, Code::kDamagedFile,
          "this is no file's name");
  Require(!StartsAtRoot(location) && !NamesAlong(location).Contains(".."), Code::kUnreadableFile,
          "it is ", kOutside);
  const std::string folder = Resolved(files_, PathIn(FolderOf(model_), "."));
  const std::string file = Resolved(files_, PathIn(folder, location));
  // Download caches and sandboxes keep the model and its data as links into another folder.
  Require(IsInside(file, folder) || IsInside(file, FolderOf(Resolved(files_, model_))),
          Code::kUnreadableFile, "it is a link to a file ", kOutside,
          Advice("copy the file instead"));
  Bytes content = files_.Read(file);
  RequireNoLfsPointer(content.text());
  return content;
}

Bytes ExternalData::Read(const std::string& location, int64_t offset, int64_t size) {
  const auto describe = [&] {
    return Cat("the external data file ", Quote(PathIn(FolderOf(model_), location)));
  };
  return InContext(describe, [&] {
    if (!opened_.contains(location)) opened_[location] = Map(location);
    const Bytes& file = opened_[location];
    Require(offset <= file.size() - size, Code::kDamagedFile, "it is too short: ", size,
            " bytes are needed at offset ", offset, ", but it ends after ", file.size(),
            Advice("copy or download it again"));
    return file.Sub(offset, size);
  });
}

}  // namespace liteconv::onnx
