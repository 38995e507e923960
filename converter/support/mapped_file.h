// Files are mapped, so a weight is read once: when it is written out.
#pragma once

#include <string>

#include "ir/base/bytes.h"

namespace liteconv {

// The refusal gives the cause and leaves naming the file to the caller.
Bytes MapFile(const std::string& path);
Bytes MapFile(int descriptor);

// Why a mapping has lost pages.
inline constexpr std::string_view kInputShrank = "an input file shrank while it was being read";

}  // namespace liteconv
