#include "converter/support/console.h"

#include <unistd.h>

#include <csignal>

namespace liteconv {

void PrepareConsole() {}

bool HasTerminal() { return isatty(STDERR_FILENO) != 0; }

void SurviveClosedPipes() { static_cast<void>(std::signal(SIGPIPE, SIG_IGN)); }

}  // namespace liteconv
