#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "converter/support/paths.h"

namespace liteconv {

// A new folder among the system's temporary files, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();

  std::string File(std::string_view name) const { return PathIn(path_, name); }

 private:
  std::string path_;
  // Removes the folder when it is released.
  std::shared_ptr<void> remover_;
};

}  // namespace liteconv
