#include "converter/support/posix/destinations.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/numbers.h"
#include "converter/support/disk.h"

namespace liteconv {
namespace {

namespace fs = std::filesystem;

bool IsInDescriptorFolder(const fs::path& path) {
  std::error_code missing;
  return fs::equivalent(path.parent_path(), "/dev/fd", missing);
}

bool IsOpenAs(const std::string& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

}  // namespace

std::string disk::DestinationOf(const std::string& path) {
  // As many as the system follows.
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path name = fs::absolute(path, error);
  for (int i = 0; i < kMostLinks && !IsInDescriptorFolder(name) && fs::is_symlink(name, error);
       ++i) {
    name = name.parent_path() / fs::read_symlink(name, error);
  }
  const fs::path folder = fs::canonical(name.parent_path(), error);
  return error ? name : folder / name.filename();
}

std::optional<int> DescriptorOf(const std::string& path) {
  const fs::path name = disk::DestinationOf(path);
  int descriptor = 0;
  if (IsInDescriptorFolder(name) && absl::SimpleAtoi(name.filename().string(), &descriptor)) {
    return descriptor;
  }
  return disk::IsStandardOutput(path) ? std::optional(STDOUT_FILENO) : std::nullopt;
}

bool disk::IsStandardOutput(const std::string& path) { return IsOpenAs(path, STDOUT_FILENO); }

}  // namespace liteconv
