#include "converter/support/disk_files.h"

#include <filesystem>

#include "converter/support/destinations.h"
#include "converter/support/mapped_file.h"
#include "converter/support/output_file.h"

namespace liteconv {

namespace {

namespace fs = std::filesystem;

bool IsOneFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

Files::Kind DiskFiles::KindOf(const std::string& path) {
  std::error_code ignored;
  const fs::file_type type = fs::status(path, ignored).type();
  if (type == fs::file_type::not_found) return Kind::kAbsent;
  return type == fs::file_type::directory ? Kind::kFolder : Kind::kFile;
}

std::vector<std::string> DiskFiles::NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  Require(!error, Code::kUnreadableFile, "cannot list the folder ", Quote(folder), ": ",
          error.message());
  return names;
}

std::string DiskFiles::Resolve(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  Require(!error, Code::kUnreadableFile, "cannot read the file: ", error.message());
  return resolved;
}

// A terminal or /dev/null holds nothing that could be lost.
bool DiskFiles::AreSame(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  if (stat(a.c_str(), &first) != 0 || stat(b.c_str(), &second) != 0) {
    return DestinationOf(a) == DestinationOf(b);
  }
  return IsOneFile(first, second) && !S_ISCHR(first.st_mode);
}

// A file that was removed, or replaced by another, is still whole in its mapping.
void DiskFiles::RequireUnchanged() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, then] : opened_) {
    struct stat now {};
    if (stat(path.c_str(), &now) != 0 || !IsOneFile(now, then)) continue;
    Require(now.st_size == then.st_size && now.st_mtim.tv_sec == then.st_mtim.tv_sec &&
                now.st_mtim.tv_nsec == then.st_mtim.tv_nsec,
            Code::kUnreadableFile, Quote(path), " changed while it was being read");
  }
}

std::unique_ptr<Output> DiskFiles::Create(const std::string& path) {
  return CreateOutputFile(path);
}

// A draft may be larger than memory, so it is a file too.
Bytes DiskFiles::Draft(const std::function<void(Output&)>& write) {
  UnnamedFile draft;
  write(draft);
  return draft.content();
}

Bytes DiskFiles::Open(const std::string& path) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    const std::scoped_lock lock(mutex_);
    opened_.try_emplace(path, status);
  }
  return MapFile(path);
}

}  // namespace liteconv
