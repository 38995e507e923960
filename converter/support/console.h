// Standard output and standard error, for a program's main().
#pragma once

namespace liteconv {

// Makes both take UTF-8, with the same line ends on every system.
void PrepareConsole();
// Whether standard error is a terminal that can write over a line.
bool HasTerminal();
// Makes a write to a pipe whose reader has left fail, instead of ending the program.
void SurviveClosedPipes();

}  // namespace liteconv
