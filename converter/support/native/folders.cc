// What the standard library does alike on POSIX and Windows.
#include <random>

#include "converter/support/disk.h"
#include "converter/support/native/path.h"

namespace liteconv {

namespace fs = std::filesystem;

Files::Kind disk::KindOf(const std::string& path) {
  std::error_code ignored;
  const fs::file_type type = fs::status(ToNative(path), ignored).type();
  if (type == fs::file_type::not_found) return Files::Kind::kAbsent;
  return type == fs::file_type::directory ? Files::Kind::kFolder : Files::Kind::kFile;
}

std::vector<std::string> disk::NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(ToNative(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(FromNative(entry->path().filename()));
  }
  Require(!error, Code::kUnreadableFile, "cannot list the folder ", Quote(folder), ": ",
          error.message());
  return names;
}

std::string disk::Resolve(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(ToNative(path), error);
  Require(!error, Code::kUnreadableFile, "cannot read the file: ", error.message());
  return FromNative(resolved);
}

fs::path TemporaryFolder() {
  std::error_code error;
  fs::path folder = fs::temp_directory_path(error);
  Require(!error, Code::kUnwritableFile, "there is no temporary folder: ", error.message(),
          Advice("set TMPDIR, or on Windows TMP"));
  return folder;
}

fs::file_status StatusOfOutput(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(ToNative(path), error);
  if (fs::is_directory(status)) error = std::make_error_code(std::errc::is_a_directory);
  Require(!error || status.type() == fs::file_type::not_found, Code::kUnwritableFile,
          "cannot write ", Quote(path), ": ", error.message());
  return status;
}

fs::path NewHiddenName(const fs::path& folder) {
  std::random_device entropy;
  return folder / Cat(".liteconv-", std::uniform_int_distribution<uint64_t>()(entropy));
}

}  // namespace liteconv
