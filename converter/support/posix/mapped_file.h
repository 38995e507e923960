#pragma once

#include "ir/base/bytes.h"

namespace liteconv {

Bytes MapFile(int descriptor);

// Why a mapping has lost pages.
inline constexpr std::string_view kInputShrank = "an input file shrank while it was being read";

}  // namespace liteconv
