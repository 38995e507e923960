// Comes before every C++ file. The C libraries of macOS and Emscripten define a macro with the name
// of one of TFLite's builtins.
#pragma once

#include <climits>

#undef ARG_MAX
