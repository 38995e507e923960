#include "converter/support/scratch_folder.h"

#include <cstdlib>
#include <filesystem>

#include "ir/refusal.h"

namespace liteconv {

ScratchFolder::ScratchFolder() {
  std::error_code error;
  path_ = std::filesystem::temp_directory_path(error) / "liteconv-XXXXXX";
  if (!error && mkdtemp(path_.data()) == nullptr) error.assign(errno, std::generic_category());
  Require(!error, "cannot make a temporary folder: ", error.message(), "; set TMPDIR");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::File(std::string_view name) const { return Cat(path_, '/', name); }

}  // namespace liteconv
