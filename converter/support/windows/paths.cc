#include "converter/support/paths.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "absl/strings/str_replace.h"
#include "converter/support/disk.h"
#include "converter/support/native/path.h"
#include "converter/support/windows/handle.h"

namespace liteconv {

namespace fs = std::filesystem;

std::string_view PathSeparators() { return "/\\"; }

std::wstring ToWide(const std::string& text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), 0);
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

fs::path ToNative(const std::string& path) { return fs::path(ToWide(path)).make_preferred(); }

std::string FromNative(const fs::path& path) {
  const std::wstring& wide = path.native();
  std::string text(3 * wide.size(), 0);
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

bool IsDevice(const std::string& path) {
  std::wstring full(MAX_PATH, 0);
  GetFullPathNameW(ToNative(path).c_str(), MAX_PATH, full.data(), nullptr);
  return full.starts_with(LR"(\\.\)");
}

std::string disk::DestinationOf(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(ToNative(path), error);
  const fs::path resolved = fs::weakly_canonical(whole, error);
  return FromNative(error ? whole : resolved);
}

// No path stands for it.
bool disk::IsStandardOutput(const std::string& /*path*/) { return false; }

// Windows has no fnmatch(), and its own matcher ignores case.
bool MatchesGlob(const std::string& typed_glob, const std::string& whole_text) {
  // PCRE2's wildcards stop at a slash, and its flag against that breaks [!a].
  const std::string glob = absl::StrReplaceAll(typed_glob, {{"/", "\x01"}});
  const std::string text = absl::StrReplaceAll(whole_text, {{"/", "\x01"}});
  const auto bytes = [](const std::string& each) {
    return reinterpret_cast<PCRE2_SPTR>(each.data());
  };
  const std::shared_ptr<pcre2_convert_context> context(pcre2_convert_context_create(nullptr),
                                                       pcre2_convert_context_free);
  pcre2_set_glob_separator(context.get(), '/');
  pcre2_set_glob_escape(context.get(), '\\');
  PCRE2_UCHAR* pattern = nullptr;
  PCRE2_SIZE size = 0;
  if (pcre2_pattern_convert(bytes(glob), glob.size(), PCRE2_CONVERT_GLOB_NO_STARSTAR, &pattern,
                            &size, context.get()) != 0) {
    return glob == text;
  }
  int error = 0;
  PCRE2_SIZE offset = 0;
  const std::shared_ptr<pcre2_code> code(pcre2_compile(pattern, size, 0, &error, &offset, nullptr),
                                         pcre2_code_free);
  pcre2_converted_pattern_free(pattern);
  const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                pcre2_match_data_free);
  return pcre2_match(code.get(), bytes(text), text.size(), 0, 0, match.get(), nullptr) >= 0;
}

}  // namespace liteconv
