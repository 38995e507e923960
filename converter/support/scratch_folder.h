#pragma once

#include <string>
#include <string_view>

namespace liteconv {

// A new folder under $TMPDIR, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string File(std::string_view name) const;

 private:
  std::string path_;
};

// For a signal handler, after which no destructor will run.
void RemoveScratchFolders();

}  // namespace liteconv
