// Paths as UTF-8 text, which is how Files takes them. None of these looks at the disk.
#pragma once

#include <string>
#include <string_view>

#include "ir/base/list.h"

namespace liteconv {

// The characters that part a path's names on this system. A slash is always one.
std::string_view PathSeparators();

// An empty `folder` is the current one.
std::string PathIn(std::string_view folder, std::string_view name);
// For "models/net.v2.onnx", these give "models", "net.v2.onnx", "net.v2" and ".onnx".
std::string FolderOf(std::string_view path);
std::string FileNameOf(std::string_view path);
std::string StemOf(std::string_view path);
std::string ExtensionOf(std::string_view path);

bool StartsAtRoot(std::string_view path);
// The names that lead to the path's end. A ".." is left only at the start of a relative path.
List<std::string> NamesAlong(std::string_view path);

// As in a shell, but * and ? match slashes too.
bool MatchesGlob(const std::string& glob, const std::string& text);

}  // namespace liteconv
