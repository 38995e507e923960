#include "converter/support/process.h"

#include <fnmatch.h>

#include "converter/support/console.h"
#include "converter/support/interrupts.h"
#include "converter/support/scratch_folder.h"
#include "converter/support/wasm/javascript.h"

namespace liteconv {
namespace {

bool IsOnWindows() {
  static const bool kIsOnWindows = Ask("isWindows");
  return kIsOnWindows;
}

}  // namespace

std::string_view PathSeparators() { return IsOnWindows() ? "/\\" : "/"; }

bool MatchesGlob(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

std::string PythonProgram() { return IsOnWindows() ? "python" : "python3"; }

ProgramEnd StartAndWait(List<std::string> arguments, const std::string& log) {
  const nlohmann::json end =
      Ask("start", {std::vector<std::string>(arguments.begin(), arguments.end()), log});
  return {end["obstacle"], end["status"], end["signal"]};
}

// JavaScript removes the folder when the program ends.
ScratchFolder::ScratchFolder()
    : path_(Ask("makeFolder", {},
                Diagnostic::Of({Code::kUnwritableFile, "cannot make a temporary folder: "}))) {}

void PrepareConsole() {}

bool HasTerminal() { return Ask("hasTerminal"); }

// Node ignores SIGPIPE.
void SurviveClosedPipes() {}

// An output reaches the disk in one step, at the end.
void CleanUpOnInterrupt() {}

}  // namespace liteconv
