#include "converter/tensorflow/natural_order.h"

#include <algorithm>

namespace liteconv::tensorflow {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string_view LeadingDigits(std::string_view text) {
  return text.substr(0, text.find_first_not_of(kDigits));
}

}  // namespace

bool IsNaturallyBefore(std::string_view a, std::string_view b) {
  const size_t equal = std::ranges::mismatch(a, b).in1 - a.begin();
  // The numbers in which they part. If there is no other character before, npos + 1 is 0.
  const size_t start = a.substr(0, equal).find_last_not_of(kDigits) + 1;
  const std::string_view first = LeadingDigits(a.substr(start));
  const std::string_view second = LeadingDigits(b.substr(start));
  if (!first.empty() && !second.empty() && first.size() != second.size()) {
    if (first[0] != '0' && second[0] != '0') return first.size() < second.size();
    const std::string_view shorter = first.size() < second.size() ? first : second;
    if (start + shorter.size() == equal && shorter.find_first_not_of('0') == std::string_view::npos)
      return first.size() > second.size();
  }
  return a < b;
}

}  // namespace liteconv::tensorflow
