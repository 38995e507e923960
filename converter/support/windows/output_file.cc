// Each output is written under a hidden name, marked for removal, so that neither a refusal nor a
// kill leaves anything behind.
#include <mutex>

#include "converter/support/disk.h"
#include "converter/support/native/path.h"
#include "converter/support/windows/handle.h"

namespace liteconv {
namespace {

namespace fs = std::filesystem;

// The file that an output replaced may be an input, which cannot be removed while it is mapped.
void RemoveNowOrAtExit(const fs::path& path) {
  static struct Leftovers {
    std::mutex mutex;
    std::vector<fs::path> paths;
    ~Leftovers() {
      for (const fs::path& each : paths) DeleteFileW(each.c_str());
    }
  } leftovers;
  if (DeleteFileW(path.c_str()) != 0) return;
  const std::scoped_lock lock(leftovers.mutex);
  leftovers.paths.push_back(path);
}

class HiddenFile : public Output {
 public:
  // `label` stands for it in messages.
  HiddenFile(const fs::path& folder, std::string label)
      : path_(NewHiddenName(folder)), label_(std::move(label)) {}

  void Start(int64_t size) override {
    file_ = OpenHandle(path_, GENERIC_READ | GENERIC_WRITE | DELETE, CREATE_NEW, flags());
    RequireSuccess(file_ != nullptr);
    FILE_END_OF_FILE_INFO end{{.QuadPart = size}};
    RequireSuccess(SetFileInformationByHandle(file_.get(), FileEndOfFileInfo, &end, sizeof end));
  }

  void Write(int64_t offset, std::string_view bytes) override { WriteTo(file_, offset, bytes); }

  void Commit() override {}

  Bytes content() const { return MapFile(file_.get()); }

 protected:
  virtual DWORD flags() const { return FILE_FLAG_DELETE_ON_CLOSE; }

  void RequireSuccess(BOOL succeeded) const {
    if (succeeded == 0) Refuse(Code::kUnwritableFile, "cannot write ", label_, ": ", LastError());
  }

  void WriteTo(const Handle& file, int64_t offset, std::string_view bytes) const {
    constexpr size_t kMostAtOnce = 1 << 26;
    while (!bytes.empty()) {
      OVERLAPPED place{};
      place.Offset = static_cast<DWORD>(offset);
      place.OffsetHigh = static_cast<DWORD>(offset >> 32);
      DWORD written = 0;
      RequireSuccess(WriteFile(file.get(), bytes.data(), std::min(bytes.size(), kMostAtOnce),
                               &written, &place));
      bytes.remove_prefix(written);
      offset += written;
    }
  }

  const fs::path& path() const { return path_; }
  Handle& file() { return file_; }

 private:
  fs::path path_;
  std::string label_;
  Handle file_;
};

class ReplacingFile final : public HiddenFile {
 public:
  ReplacingFile(const fs::path& destination, const std::string& path)
      : HiddenFile(destination.parent_path(), Quote(path)), destination_(destination) {}

  ~ReplacingFile() override {
    file().reset();
    DeleteFileW(path().c_str());
    if (!older_.empty()) RemoveNowOrAtExit(older_);
  }

  void Start(int64_t size) override {
    HiddenFile::Start(size);
    MarkForRemoval(true);
  }

  void Commit() override {
    MarkForRemoval(false);
    file().reset();
    if (MoveFileExW(path().c_str(), destination_.c_str(), 0) != 0) return;
    RequireSuccess(GetLastError() == ERROR_ALREADY_EXISTS || GetLastError() == ERROR_FILE_EXISTS);
    // This keeps the older file's permissions, and works while that file is mapped.
    const fs::path older = NewHiddenName(destination_.parent_path());
    if (ReplaceFileW(destination_.c_str(), path().c_str(), older.c_str(),
                     REPLACEFILE_IGNORE_MERGE_ERRORS, nullptr, nullptr) == 0) {
      const std::string cause = LastError();
      // It may have failed halfway.
      MoveFileExW(older.c_str(), destination_.c_str(), 0);
      Refuse(Code::kUnwritableFile, "cannot replace ", Quote(FromNative(destination_)), ": ",
             cause);
    }
    older_ = older;
  }

  void Undo() override {
    if (older_.empty()) {
      DeleteFileW(destination_.c_str());
    } else {
      MoveFileExW(older_.c_str(), destination_.c_str(), MOVEFILE_REPLACE_EXISTING);
    }
  }

 private:
  // FILE_FLAG_DELETE_ON_CLOSE could not be taken back.
  DWORD flags() const override { return 0; }

  void MarkForRemoval(bool is_marked) {
    FILE_DISPOSITION_INFO mark{is_marked};
    RequireSuccess(
        SetFileInformationByHandle(file().get(), FileDispositionInfo, &mark, sizeof mark));
  }

  fs::path destination_, older_;
};

// The parts of an output are written in any order, and a pipe takes them only in theirs.
class Stream final : public HiddenFile {
 public:
  explicit Stream(const std::string& path)
      : HiddenFile(TemporaryFolder(), Quote(path)), device_(ToNative(path)) {}

  bool is_stream() const override { return true; }

  void Commit() override {
    const Handle stream = OpenHandle(device_, GENERIC_WRITE, OPEN_EXISTING);
    RequireSuccess(stream != nullptr);
    WriteTo(stream, 0, content().text());
  }

 private:
  fs::path device_;
};

}  // namespace

Bytes disk::Draft(const std::function<void(Output&)>& write) {
  const fs::path folder = TemporaryFolder();
  HiddenFile draft(folder, "a temporary file in " + Quote(FromNative(folder)));
  write(draft);
  return draft.content();
}

std::unique_ptr<Output> disk::Create(const std::string& path) {
  if (IsDevice(path)) return std::make_unique<Stream>(path);
  StatusOfOutput(path);
  return std::make_unique<ReplacingFile>(ToNative(DestinationOf(path)), path);
}

}  // namespace liteconv
