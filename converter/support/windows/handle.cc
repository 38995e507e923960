#include "converter/support/windows/handle.h"

#include <system_error>

#include "absl/strings/strip.h"
#include "converter/support/disk.h"
#include "converter/support/native/path.h"
#include "converter/support/resident_pages.h"

namespace liteconv {
namespace {

void RequireRead(bool succeeded) {
  if (!succeeded) Refuse("cannot read the file: ", LastError());
}

}  // namespace

Handle OpenHandle(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags) {
  HANDLE file =
      CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  nullptr, creation, flags, nullptr);
  return Handle(file == INVALID_HANDLE_VALUE ? nullptr : file);
}

std::string LastError() {
  const std::string sentence = std::system_category().message(static_cast<int>(GetLastError()));
  return std::string(absl::StripSuffix(absl::StripTrailingAsciiWhitespace(sentence), "."));
}

Bytes MapFile(HANDLE file) {
  Require(GetFileType(file) == FILE_TYPE_DISK,
          "this is a pipe or a device; save it to a file first");
  LARGE_INTEGER size{};
  RequireRead(GetFileSizeEx(file, &size) != 0);
  if (size.QuadPart == 0) return {};
  const Handle mapping(CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr));
  RequireRead(mapping != nullptr);
  void* data = MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0);
  RequireRead(data != nullptr);
  return {std::shared_ptr<void>(data, UnmapViewOfFile), data, size.QuadPart};
}

Bytes disk::Read(const std::string& path) {
  Require(KindOf(path) != Files::Kind::kFolder, "this is a folder, not a file");
  const Handle file = OpenHandle(ToNative(path), GENERIC_READ, OPEN_EXISTING);
  RequireRead(file != nullptr);
  return MapFile(file.get());
}

std::optional<disk::Status> disk::StatusOf(const std::string& path) {
  if (IsDevice(path)) return Status{.identity = path, .is_device = true};
  const Handle file = OpenHandle(ToNative(path), 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  BY_HANDLE_FILE_INFORMATION found{};
  if (file == nullptr || GetFileInformationByHandle(file.get(), &found) == 0) return std::nullopt;
  // Some network drives give every file the index 0.
  const bool has_index = found.nFileIndexHigh != 0 || found.nFileIndexLow != 0;
  return Status{.identity = has_index ? Cat(found.dwVolumeSerialNumber, ':', found.nFileIndexHigh,
                                            ':', found.nFileIndexLow)
                                      : DestinationOf(path),
                .version = Cat(found.nFileSizeHigh, ':', found.nFileSizeLow, ':',
                               found.ftLastWriteTime.dwHighDateTime, ':',
                               found.ftLastWriteTime.dwLowDateTime)};
}

// Windows takes back the pages of a mapped file when it needs them.
void GiveBackPagesNow() {}

}  // namespace liteconv
