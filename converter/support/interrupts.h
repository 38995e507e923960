// Cleaning up after Ctrl-C, when no destructor runs.
#pragma once

#include <string>

namespace liteconv {

// While this lives, an interrupt removes the file, or the folder with the files in it.
class RemovedOnInterrupt {
 public:
  explicit RemovedOnInterrupt(std::string path);
  RemovedOnInterrupt(const RemovedOnInterrupt&) = delete;
  RemovedOnInterrupt& operator=(const RemovedOnInterrupt&) = delete;
  ~RemovedOnInterrupt();

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

// For a program's main(): makes SIGINT, SIGTERM and SIGHUP remove those paths before they end it.
// An input that shrinks ends it too, with a message and status 1.
void CleanUpOnInterrupt();

}  // namespace liteconv
