#pragma once

#include <filesystem>
#include <string>

namespace liteconv {

// Between UTF-8 and the system's own form of a path, which on Windows is UTF-16.
std::filesystem::path ToNative(const std::string& path);
std::string FromNative(const std::filesystem::path& path);

// The system's folder for temporary files.
std::filesystem::path TemporaryFolder();

// Refuses an output's path that names a folder or cannot be examined.
std::filesystem::file_status StatusOfOutput(const std::string& path);

// A hidden name in `folder` that no file has.
std::filesystem::path NewHiddenName(const std::filesystem::path& folder);

}  // namespace liteconv
