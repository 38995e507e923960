#include "converter/support/memory_files.h"

#include <filesystem>
#include <set>
#include <utility>

namespace liteconv {
namespace {

// From the root, and without a closing slash.
std::string Normal(const std::string& path) {
  const std::filesystem::path normal = (std::filesystem::path("/") / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

class OutputBuffer final : public Output {
 public:
  explicit OutputBuffer(std::function<void(Bytes)> deliver) : deliver_(std::move(deliver)) {}

  void Start(int64_t size) override { content_.resize(size); }
  void Write(int64_t offset, std::string_view bytes) override {
    Assert(offset + bytes.size() <= content_.size(), "an output outgrows its size");
    bytes.copy(content_.data() + offset, bytes.size());
  }
  void Commit() override { deliver_(Bytes::Own(std::move(content_))); }

 private:
  std::function<void(Bytes)> deliver_;
  std::string content_;
};

}  // namespace

void MemoryFiles::Put(const std::string& path, Bytes content) {
  const std::scoped_lock lock(mutex_);
  buffers_[Normal(path)] = std::move(content);
}

Files::Kind MemoryFiles::KindOf(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (buffers_.contains(Normal(path))) return Kind::kFile;
  const std::string folder = std::filesystem::path(Normal(path)) / "";
  const auto next = buffers_.lower_bound(folder);
  return next != buffers_.end() && next->first.starts_with(folder) ? Kind::kFolder : Kind::kAbsent;
}

std::vector<std::string> MemoryFiles::NamesIn(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  const std::string prefix = std::filesystem::path(Normal(folder)) / "";
  std::set<std::string> names;
  for (const auto& [path, content] : buffers_) {
    if (path.starts_with(prefix))
      names.insert(path.substr(prefix.size(), path.find('/', prefix.size()) - prefix.size()));
  }
  return {names.begin(), names.end()};
}

std::string MemoryFiles::Resolve(const std::string& path) {
  Require(KindOf(path) != Kind::kAbsent, Code::kUnreadableFile,
          "cannot read the file: no buffer has this name");
  return Normal(path);
}

bool MemoryFiles::AreSame(const std::string& a, const std::string& b) {
  return Normal(a) == Normal(b);
}

std::unique_ptr<Output> MemoryFiles::Create(const std::string& path) {
  return std::make_unique<OutputBuffer>(
      [this, path](Bytes content) { Put(path, std::move(content)); });
}

Bytes MemoryFiles::Draft(const std::function<void(Output&)>& write) {
  Bytes draft;
  OutputBuffer output([&](Bytes content) { draft = std::move(content); });
  write(output);
  return draft;
}

Bytes MemoryFiles::Open(const std::string& path) {
  const std::string name = Resolve(path);
  const std::scoped_lock lock(mutex_);
  Require(buffers_.contains(name), "this is a folder, not a file");
  return buffers_.at(name);
}

}  // namespace liteconv
