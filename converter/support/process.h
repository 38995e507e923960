#pragma once

#include <string>

#include "ir/base/list.h"

namespace liteconv {

// Runs a program from the PATH, without a shell. If it fails, the refusal quotes its last words.
void RunProgram(List<std::string> arguments);

// What Python's program is called on this system.
std::string PythonProgram();

struct ProgramEnd {
  // Why it did not start; empty if it did.
  std::string obstacle;
  int status = 0;
  int signal = 0;
};

// Each system's part of RunProgram(). All that the program prints goes to the file `log`.
ProgramEnd StartAndWait(List<std::string> arguments, const std::string& log);

}  // namespace liteconv
