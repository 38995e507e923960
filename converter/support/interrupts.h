// Cleaning up after Ctrl-C, when no destructor runs.
#pragma once

namespace liteconv {

// For a program's main(): makes SIGINT, SIGTERM and SIGHUP remove unfinished files before they end
// it. An input that shrinks ends it too, with a message and status 1.
void CleanUpOnInterrupt();

}  // namespace liteconv
