#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "converter/support/disk.h"
#include "converter/support/native/path.h"
#include "converter/support/posix/destinations.h"
#include "converter/support/posix/mapped_file.h"
#include "converter/support/posix/unnamed_file.h"
#include "ir/base/refusal.h"

namespace liteconv {
namespace {

namespace fs = std::filesystem;

void RequireWritten(bool succeeded, std::string_view label) {
  if (succeeded) return;
  // The bytes come straight from a mapped input.
  Require(errno != EFAULT, Code::kUnreadableFile, kInputShrank);
  const std::string cause = std::generic_category().message(errno);
  Refuse(Code::kUnwritableFile, "cannot write ", label, ": ", cause);
}

class ReplacingFile final : public UnnamedFile {
 public:
  ReplacingFile(const fs::path& destination, const std::string& path)
      : UnnamedFile(destination.parent_path(), Quote(path)), destination_(destination) {}

  void Commit() override {
    struct stat older {};
    is_replacing_ = stat(destination_.c_str(), &older) == 0;
    if (is_replacing_) {
      // Only root may give a file away, and some file systems have no modes.
      if (fchown(descriptor(), older.st_uid, older.st_gid) != 0) {
        std::ignore = fchown(descriptor(), -1, older.st_gid);
      }
      fchmod(descriptor(), older.st_mode & ACCESSPERMS);
    }
    const char* hidden = CloseHidden();
    // After an exchange the older file is the hidden one, from where Undo() can fetch it.
    if (is_replacing_ && Exchange(hidden)) {
      older_ = hidden;
    } else {
      RequireSuccess(rename(hidden, destination_.c_str()) == 0);
    }
  }

  void Undo() override {
    if (older_ != nullptr) Exchange(older_);
    if (!is_replacing_) unlink(destination_.c_str());
  }

 private:
  bool Exchange(const char* other) const {
#ifdef __APPLE__
    return renamex_np(other, destination_.c_str(), RENAME_SWAP) == 0;
#else
    return renameat2(AT_FDCWD, other, AT_FDCWD, destination_.c_str(), RENAME_EXCHANGE) == 0;
#endif
  }

  fs::path destination_;
  bool is_replacing_ = false;
  const char* older_ = nullptr;
};

// The parts of an output are written in any order, and a pipe takes them only in theirs.
class Stream final : public UnnamedFile {
 public:
  explicit Stream(std::string path) : path_(std::move(path)) {}

  bool is_stream() const override { return true; }

  void Commit() override {
    // Opening /dev/stdout anew would lose the position that the shell gave it.
    const std::optional<int> shared = DescriptorOf(path_);
    const int stream = shared ? dup(*shared) : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    RequireWritten(stream >= 0, Quote(path_));
    const absl::Cleanup closer = [stream] { close(stream); };
    const Bytes whole = content();
    for (std::string_view rest = whole.text(); !rest.empty();) {
      pollfd room = {.fd = stream, .events = POLLOUT};
      poll(&room, 1, -1);
      const ssize_t written = write(stream, rest.data(), rest.size());
      RequireWritten(written >= 0 || errno == EAGAIN || errno == EINTR, Quote(path_));
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }

 private:
  std::string path_;
};

}  // namespace

UnnamedFile::UnnamedFile()
    : folder_(TemporaryFolder()), label_("a temporary file in " + Quote(folder_.string())) {}

UnnamedFile::~UnnamedFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (hidden_) unlink(hidden_->path());
}

void UnnamedFile::RequireSuccess(bool succeeded) const { RequireWritten(succeeded, label_); }

void UnnamedFile::ChooseHiddenName() { hidden_.emplace(NewHiddenName(folder_)); }

void UnnamedFile::Start([[maybe_unused]] int64_t size) {
#ifdef __linux__
  // Only through this folder can a file without a name be given one.
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(folder_.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
  }
#endif
  if (descriptor_ < 0) {
    ChooseHiddenName();
    descriptor_ = open(hidden_->path(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  RequireSuccess(descriptor_ >= 0);
#ifdef __linux__
  // Not every file system can allocate ahead, so only a lack of room counts.
  RequireSuccess(fallocate(descriptor_, 0, 0, size) == 0 || errno != ENOSPC);
#endif
}

void UnnamedFile::Write(int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    RequireSuccess(written >= 0);
    bytes.remove_prefix(written);
    offset += written;
  }
}

Bytes UnnamedFile::content() const { return MapFile(descriptor_); }

const char* UnnamedFile::CloseHidden() {
  if (!hidden_) {
    ChooseHiddenName();
    RequireSuccess(linkat(AT_FDCWD, Cat("/proc/self/fd/", descriptor_).c_str(), AT_FDCWD,
                          hidden_->path(), AT_SYMLINK_FOLLOW) == 0);
  }
  RequireSuccess(close(std::exchange(descriptor_, -1)) == 0);
  return hidden_->path();
}

Bytes disk::Draft(const std::function<void(Output&)>& write) {
  UnnamedFile draft;
  write(draft);
  return draft.content();
}

std::unique_ptr<Output> disk::Create(const std::string& path) {
  const fs::file_status status = StatusOfOutput(path);
  if (DescriptorOf(path) || fs::is_other(status)) return std::make_unique<Stream>(path);
  return std::make_unique<ReplacingFile>(DestinationOf(path), path);
}

}  // namespace liteconv
