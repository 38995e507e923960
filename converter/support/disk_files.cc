#include "converter/support/disk_files.h"

namespace liteconv {

Files::Kind DiskFiles::KindOf(const std::string& path) { return disk::KindOf(path); }

std::vector<std::string> DiskFiles::NamesIn(const std::string& folder) {
  return disk::NamesIn(folder);
}

std::string DiskFiles::Resolve(const std::string& path) { return disk::Resolve(path); }

bool DiskFiles::AreSame(const std::string& a, const std::string& b) {
  const std::optional<disk::Status> first = disk::StatusOf(a);
  const std::optional<disk::Status> second = disk::StatusOf(b);
  if (!first || !second) return disk::DestinationOf(a) == disk::DestinationOf(b);
  return first->identity == second->identity && !first->is_device;
}

// A file that was removed, or replaced by another, is still whole in its mapping.
void DiskFiles::RequireUnchanged() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, then] : opened_) {
    const std::optional<disk::Status> now = disk::StatusOf(path);
    if (!now || now->identity != then.identity) continue;
    Require(now->version == then.version, Code::kUnreadableFile, Quote(path),
            " changed while it was being read");
  }
}

std::unique_ptr<Output> DiskFiles::Create(const std::string& path) { return disk::Create(path); }

Bytes DiskFiles::Draft(const std::function<void(Output&)>& write) { return disk::Draft(write); }

Bytes DiskFiles::Open(const std::string& path) {
  if (const std::optional<disk::Status> status = disk::StatusOf(path)) {
    const std::scoped_lock lock(mutex_);
    opened_.try_emplace(path, *status);
  }
  return disk::Read(path);
}

}  // namespace liteconv
