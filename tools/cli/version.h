#pragma once

#include <string_view>

namespace liteconv::cli {

// The packaging script reads it from here.
inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace liteconv::cli
