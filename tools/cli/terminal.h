// The command line as the host of the library: it names options by their flags, and shows progress
// and remarks on standard error.
#pragma once

#include "converter/host.h"

namespace liteconv::cli {

std::string FlagOf(Option option);

Host TerminalHost();

}  // namespace liteconv::cli
