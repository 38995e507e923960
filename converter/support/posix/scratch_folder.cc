#include "converter/support/scratch_folder.h"

#include <unistd.h>

#include <cstdlib>

#include "converter/support/native/path.h"
#include "converter/support/posix/removed_on_interrupt.h"
#include "ir/base/refusal.h"

namespace liteconv {

ScratchFolder::ScratchFolder() {
  path_ = TemporaryFolder() / "liteconv-XXXXXX";
  std::error_code error;
  if (mkdtemp(path_.data()) == nullptr) error.assign(errno, std::generic_category());
  Require(!error, Code::kUnwritableFile, "cannot make a temporary folder: ", error.message(),
          Advice("set TMPDIR"));
  remover_ = {nullptr, [folder = std::make_shared<RemovedOnInterrupt>(path_)](void* /*nothing*/) {
                std::error_code ignored;
                std::filesystem::remove_all(folder->path(), ignored);
              }};
}

}  // namespace liteconv
