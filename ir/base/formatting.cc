#include "ir/base/formatting.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"

namespace liteconv {
namespace {

template <typename Float>
std::string Shortest(Float number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string ToString(float number) { return Shortest(number); }
std::string ToString(double number) { return Shortest(number); }

std::string Quote(std::string_view name) {
  // An apostrophe needs no escape here, and JAX's names are full of them.
  const std::string escaped = absl::Utf8SafeCEscape({name.data(), name.size()});
  return Cat('"', absl::StrReplaceAll(escaped, {{R"(\')", "'"}}), '"');
}

std::string Suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestCompared = 256;
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 2) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestCompared) continue;
    // People often leave out a name's scope.
    const size_t distance = candidate.ends_with(Cat('/', name)) ? 1 : EditDistance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : Cat("; did you mean ", Quote(*nearest), "?");
}

}  // namespace liteconv
