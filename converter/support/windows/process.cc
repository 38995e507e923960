#include "converter/support/process.h"

#include "converter/support/native/path.h"
#include "converter/support/scratch_folder.h"
#include "converter/support/windows/handle.h"

namespace liteconv {
namespace {

// A program gets one line, which its C library splits. Backslashes escape only before a quote.
std::string Quoted(const std::string& argument) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

}  // namespace

std::string PythonProgram() { return "python"; }

ProgramEnd StartAndWait(List<std::string> arguments, const std::string& log) {
  const Handle output = OpenHandle(ToNative(log), GENERIC_WRITE, CREATE_ALWAYS);
  SetHandleInformation(output.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  STARTUPINFOW start{.cb = sizeof(STARTUPINFOW),
                     .dwFlags = STARTF_USESTDHANDLES,
                     .hStdOutput = output.get(),
                     .hStdError = output.get()};
  for (std::string& argument : arguments) argument = Quoted(argument);
  std::wstring line = ToWide(Join(arguments, " "));
  PROCESS_INFORMATION child{};
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &start,
                     &child) == 0) {
    return {.obstacle = LastError()};
  }
  const Handle process(child.hProcess);
  const Handle thread(child.hThread);
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(process.get(), &status);
  return {.status = static_cast<int>(status)};
}

ScratchFolder::ScratchFolder() {
  const std::filesystem::path folder = NewHiddenName(TemporaryFolder());
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  Require(!error, Code::kUnwritableFile, "cannot make a temporary folder: ", error.message(),
          Advice("set TMP"));
  path_ = FromNative(folder);
  remover_ = {nullptr, [folder](void* /*nothing*/) {
                std::error_code ignored;
                std::filesystem::remove_all(folder, ignored);
              }};
}

}  // namespace liteconv
