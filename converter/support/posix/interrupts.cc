#include "converter/support/interrupts.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "converter/support/posix/mapped_file.h"
#include "converter/support/posix/removed_on_interrupt.h"

namespace liteconv {
namespace {

// The paths to remove. There are more slots than the command line ever needs at once.
// NOLINTNEXTLINE(*-avoid-non-const-global-variables): a signal handler has no other way in.
std::array<std::atomic<const char*>, 8> slots;

void ReplaceSlot(const char* from, const char* to) {
  for (auto& slot : slots) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

void RemoveFolder(const char* path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
#ifdef __APPLE__
  if (DIR* entries = fdopendir(folder)) {
    while (const dirent* entry = readdir(entries)) unlinkat(folder, entry->d_name, 0);
  }
#else
  // A signal handler should only make system calls, and readdir() allocates.
  alignas(dirent64) std::array<char, 4096> entries{};
  const ssize_t size = getdents64(folder, entries.data(), entries.size());
  for (ssize_t at = 0; at < size;) {
    const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
    unlinkat(folder, entry->d_name, 0);
    at += entry->d_reclen;
  }
#endif
  close(folder);
  rmdir(path);
}

void CleanUp() {
  for (const char* path : slots) {
    if (path != nullptr && unlink(path) != 0) RemoveFolder(path);
  }
}

// The system sends SIGBUS for a page of a mapped file that is gone.
void ReportLostPage(int /*signal*/) {
  // Threads that fault at once would each report it.
  static std::atomic_flag is_reported;
  while (is_reported.test_and_set()) pause();
  CleanUp();
  for (const std::string_view part :
       {std::string_view("liteconv: error: "), kInputShrank, std::string_view("\n")}) {
    std::ignore = write(STDERR_FILENO, part.data(), part.size());
  }
  _exit(EXIT_FAILURE);
}

void CleanUpAndDie(int signal) {
  CleanUp();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

RemovedOnInterrupt::RemovedOnInterrupt(std::string path) : path_(std::move(path)) {
  ReplaceSlot(nullptr, path_.c_str());
}

RemovedOnInterrupt::~RemovedOnInterrupt() { ReplaceSlot(path_.c_str(), nullptr); }

void CleanUpOnInterrupt() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller ignores, as under nohup, stays ignored.
    if (std::signal(signal, CleanUpAndDie) == SIG_IGN) {
      static_cast<void>(std::signal(signal, SIG_IGN));
    }
  }
  static_cast<void>(std::signal(SIGBUS, ReportLostPage));
  // Past a limit on file size, a write should fail rather than kill.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

}  // namespace liteconv
