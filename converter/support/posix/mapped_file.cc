#include "converter/support/posix/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "converter/support/disk.h"
#include "converter/support/resident_pages.h"

namespace liteconv {
namespace {

void RequireSuccess(bool succeeded) {
  if (!succeeded) Refuse("cannot read the file: ", std::generic_category().message(errno));
}

}  // namespace

std::optional<disk::Status> disk::StatusOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
#ifdef __APPLE__
  const timespec written = status.st_mtimespec;
#else
  const timespec written = status.st_mtim;
#endif
  return Status{.identity = Cat(status.st_dev, ':', status.st_ino),
                .version = Cat(status.st_size, ':', written.tv_sec, ':', written.tv_nsec),
                .is_device = S_ISCHR(status.st_mode)};
}

Bytes disk::Read(const std::string& path) {
  // Opening a pipe that has no writer would block.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  RequireSuccess(file >= 0);
  const absl::Cleanup closer = [file] { close(file); };
  return MapFile(file);
}

Bytes MapFile(int descriptor) {
  struct stat status {};
  RequireSuccess(fstat(descriptor, &status) == 0);
  Require(!S_ISDIR(status.st_mode), "this is a folder, not a file");
  Require(S_ISREG(status.st_mode), "this is a pipe or a device; save it to a file first");
  const int64_t size = status.st_size;
  if (size == 0) return {};

  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  RequireSuccess(data != MAP_FAILED);
  auto unmap = [size, watch = KeepFewPagesResident(data, size)](void* start) mutable {
    watch.reset();
    munmap(start, size);
  };
  return {std::shared_ptr<void>(data, std::move(unmap)), data, size};
}

}  // namespace liteconv
