#pragma once

#include <optional>
#include <string>

namespace liteconv {

// The open descriptor that the path stands for, as /dev/stdout and /dev/fd/3 do, and as the name of
// the file does to which standard output goes.
std::optional<int> DescriptorOf(const std::string& path);

}  // namespace liteconv
