// --events, for a program that runs liteconv: progress, diagnostics and the result go to standard
// error as lines of JSON, and options are named as Python's keywords, or as flags.
#pragma once

#include "converter/options.h"

namespace liteconv::cli {

Host EventHost(bool names_flags);
void ReportAsEvent(const ConvertSummary& summary);

}  // namespace liteconv::cli
