// Where a path leads that is about to be written.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace liteconv {

// The name that the file has or will have, without links, "." or "..". Writing there lets a
// symbolic link go on pointing at the result.
std::filesystem::path DestinationOf(const std::string& path);

// The open descriptor that the path stands for, as /dev/stdout and /dev/fd/3 do, and as the name of
// the file does to which standard output goes.
std::optional<int> DescriptorOf(const std::string& path);

bool IsStandardOutput(const std::string& path);

}  // namespace liteconv
