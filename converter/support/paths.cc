#include "converter/support/paths.h"

#include "absl/strings/str_split.h"

namespace liteconv {
namespace {

bool IsSeparator(char c) { return PathSeparators().find(c) != std::string_view::npos; }

size_t StartOfName(std::string_view path) {
  const size_t last = path.find_last_of(PathSeparators());
  return last == std::string_view::npos ? 0 : last + 1;
}

}  // namespace

std::string PathIn(std::string_view folder, std::string_view name) {
  return Cat(folder, folder.empty() || IsSeparator(folder.back()) ? "" : "/", name);
}

std::string FolderOf(std::string_view path) {
  const std::string_view folder = path.substr(0, StartOfName(path));
  const size_t last = folder.find_last_not_of(PathSeparators());
  // The roots "/" and "C:\\" keep their separator.
  const bool is_root = last == std::string_view::npos || folder[last] == ':';
  return std::string(is_root ? folder : folder.substr(0, last + 1));
}

std::string FileNameOf(std::string_view path) {
  return std::string(path.substr(StartOfName(path)));
}

std::string StemOf(std::string_view path) {
  const std::string name = FileNameOf(path);
  const size_t dot = name.rfind('.');
  return dot == 0 || name == ".." ? name : name.substr(0, dot);
}

std::string ExtensionOf(std::string_view path) {
  return FileNameOf(path).substr(StemOf(path).size());
}

bool StartsAtRoot(std::string_view path) { return !path.empty() && IsSeparator(path[0]); }

List<std::string> NamesAlong(std::string_view path) {
  const std::vector<std::string> typed = absl::StrSplit(
      std::string(path), absl::ByAnyChar(std::string(PathSeparators())), absl::SkipEmpty());
  List<std::string> names;
  for (const std::string& name : typed) {
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (name != "." && !(name == ".." && StartsAtRoot(path))) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace liteconv
