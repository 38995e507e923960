#pragma once

#include <windows.h>

#include <filesystem>
#include <memory>
#include <string>

#include "ir/base/bytes.h"

namespace liteconv {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};

using Handle = std::unique_ptr<void, HandleCloser>;

// Null on failure. Others may still read, write, rename and remove the file, as on POSIX.
Handle OpenHandle(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags = 0);
// The system's words for why the last call failed.
std::string LastError();
// The mapping outlives the handle.
Bytes MapFile(HANDLE file);

// What is no UTF-8 becomes U+FFFD.
std::wstring ToWide(const std::string& text);
// Whether it names a pipe or a device, as NUL does.
bool IsDevice(const std::string& path);

}  // namespace liteconv
