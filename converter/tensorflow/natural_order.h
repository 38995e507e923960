#pragma once

#include <string_view>

namespace liteconv::tensorflow {

// Whether `a` comes first when numbers count by their values, so that "x2" is before "x10". A
// number with leading zeros counts as a fraction. That is glibc's strverscmp(), which Windows and
// macOS lack.
bool IsNaturallyBefore(std::string_view a, std::string_view b);

}  // namespace liteconv::tensorflow
