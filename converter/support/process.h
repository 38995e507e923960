#pragma once

#include <string>

#include "ir/list.h"

namespace liteconv {

// Runs a program from the PATH, without a shell. If it fails, the refusal quotes its last words.
void RunProgram(List<std::string> arguments);

}  // namespace liteconv
