#include "converter/support/process.h"

#include "absl/strings/str_split.h"
#include "converter/support/disk.h"
#include "converter/support/scratch_folder.h"

namespace liteconv {
namespace {

// The last line, after any that call themselves errors.
std::string LastWords(const std::string& log) {
  constexpr int64_t kMostLines = 3;
  const std::vector<std::string> lines = absl::StrSplit(std::string(disk::Read(log).text()),
                                                        absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  List<std::string> kept;
  std::string last;
  for (const std::string& line : lines) {
    if (last.starts_with("ERROR") && kept.size() < kMostLines) kept.push_back(last);
    last = line;
  }
  return Join(kept + List<std::string>{last}, "; ");
}

}  // namespace

void RunProgram(List<std::string> arguments) {
  const ScratchFolder scratch;
  const std::string log = scratch.File("log");
  const std::string name = arguments[0];
  const ProgramEnd end = StartAndWait(std::move(arguments), log);
  Require(end.obstacle.empty(), Code::kToolFailed, "cannot start ", name, ": ", end.obstacle,
          "; is it installed and on the PATH?");
  Require(end.signal == 0, Code::kToolFailed, name, " was ended by signal ", end.signal);
  if (end.status != 0) Refuse(Code::kToolFailed, LastWords(log));
}

}  // namespace liteconv
