#include "converter/support/paths.h"

#include <fnmatch.h>

#include "converter/support/native/path.h"

namespace liteconv {

std::string_view PathSeparators() { return "/"; }

std::filesystem::path ToNative(const std::string& path) { return path; }

std::string FromNative(const std::filesystem::path& path) { return path; }

bool MatchesGlob(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

}  // namespace liteconv
