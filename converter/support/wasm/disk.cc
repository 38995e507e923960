// Nothing can be mapped, so inputs and outputs are held whole in memory.
#include "converter/support/disk.h"

#include "converter/support/output_buffer.h"
#include "converter/support/resident_pages.h"
#include "converter/support/wasm/javascript.h"

namespace liteconv {
namespace {

Diagnostic Unreadable() {
  return Diagnostic::Of({Code::kUnreadableFile, "cannot read the file: "});
}

class HostOutput final : public OutputBuffer {
 public:
  explicit HostOutput(const std::string& path)
      : OutputBuffer([this](const Bytes& content) { Replace(content.text()); }), path_(path) {}

  void Undo() override { Ask("undo", {path_}); }

  bool is_stream() const override {
    const nlohmann::json status = Ask("status", {path_});
    return !status.is_null() && status["kind"] != "file" && status["kind"] != "folder";
  }

 private:
  void Replace(std::string_view content) const {
    Ask("replace", {path_, View(content.data(), content.size())},
        Diagnostic::Of({Code::kUnwritableFile, "cannot write ", Quote(path_), ": "}));
  }

  std::string path_;
};

}  // namespace

std::optional<disk::Status> disk::StatusOf(const std::string& path) {
  const nlohmann::json status = Ask("status", {path});
  if (status.is_null()) return std::nullopt;
  return Status{status["identity"], status["version"], status["kind"] == "device"};
}

Files::Kind disk::KindOf(const std::string& path) {
  const nlohmann::json status = Ask("status", {path});
  if (status.is_null()) return Files::Kind::kAbsent;
  return status["kind"] == "folder" ? Files::Kind::kFolder : Files::Kind::kFile;
}

std::vector<std::string> disk::NamesIn(const std::string& folder) {
  return Ask(
      "list", {folder},
      Diagnostic::Of({Code::kUnreadableFile, "cannot list the folder ", Quote(folder), ": "}));
}

std::string disk::Resolve(const std::string& path) { return Ask("resolve", {path}, Unreadable()); }

std::string disk::DestinationOf(const std::string& path) { return Ask("destination", {path}); }

bool disk::IsStandardOutput(const std::string& path) { return Ask("isStandardOutput", {path}); }

Bytes disk::Read(const std::string& path) {
  const nlohmann::json status = Ask("status", {Resolve(path)});
  Require(status["kind"] != "folder", "this is a folder, not a file");
  Require(status["kind"] == "file", "this is a pipe or a device; save it to a file first");
  const int64_t size = status["size"];
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a container would first fill it with zeros.
  const std::shared_ptr<char[]> content(new char[ToMemorySize(size)]);
  Ask("read", {path, View(content.get(), size)}, Unreadable());
  return {content, content.get(), size};
}

std::unique_ptr<Output> disk::Create(const std::string& path) {
  return std::make_unique<HostOutput>(path);
}

Bytes disk::Draft(const std::function<void(Output&)>& write) { return DraftInMemory(write); }

void GiveBackPagesNow() {}

}  // namespace liteconv
