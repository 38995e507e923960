#include "converter/support/memory_files.h"

#include <set>
#include <utility>

#include "converter/support/output_buffer.h"
#include "converter/support/paths.h"

namespace liteconv {
namespace {

// From the root, and without a closing slash.
std::string Normal(const std::string& path) { return '/' + Join(NamesAlong('/' + path), "/"); }

}  // namespace

void MemoryFiles::Put(const std::string& path, Bytes content) {
  const std::scoped_lock lock(mutex_);
  buffers_[Normal(path)] = std::move(content);
}

Files::Kind MemoryFiles::KindOf(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (buffers_.contains(Normal(path))) return Kind::kFile;
  const std::string folder = PathIn(Normal(path), "");
  const auto next = buffers_.lower_bound(folder);
  return next != buffers_.end() && next->first.starts_with(folder) ? Kind::kFolder : Kind::kAbsent;
}

std::vector<std::string> MemoryFiles::NamesIn(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  const std::string prefix = PathIn(Normal(folder), "");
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

Bytes MemoryFiles::Draft(const std::function<void(Output&)>& write) { return DraftInMemory(write); }

Bytes MemoryFiles::Open(const std::string& path) {
  const std::string name = Resolve(path);
  const std::scoped_lock lock(mutex_);
  Require(buffers_.contains(name), "this is a folder, not a file");
  return buffers_.at(name);
}

}  // namespace liteconv
