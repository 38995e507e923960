// Outputs on disk. Each is written to a file without a name first, so that neither a refusal nor a
// kill leaves anything behind, and an older file stays as it is until Commit().
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "converter/support/files.h"
#include "converter/support/posix/removed_on_interrupt.h"

namespace liteconv {

// On its own it serves as a draft, which Commit() leaves where it is.
class UnnamedFile : public Output {
 public:
  // In the folder for temporary files.
  UnnamedFile();
  // `label` stands for it in messages.
  UnnamedFile(std::filesystem::path folder, std::string label)
      : folder_(std::move(folder)), label_(std::move(label)) {}
  UnnamedFile(const UnnamedFile&) = delete;
  UnnamedFile& operator=(const UnnamedFile&) = delete;
  ~UnnamedFile() override;

  // Allocates the file in one step, which is quicker and finds a full disk early.
  void Start(int64_t size) override;
  void Write(int64_t offset, std::string_view bytes) override;
  void Commit() override {}

  // It outlives this object.
  Bytes content() const;

 protected:
  int descriptor() const { return descriptor_; }
  // Closes the file under a hidden name in its folder. What has that name in the end is removed.
  const char* CloseHidden();
  void RequireSuccess(bool succeeded) const;

 private:
  void ChooseHiddenName();

  std::filesystem::path folder_;
  std::string label_;
  // From the start, where the file system has no files without a name.
  std::optional<RemovedOnInterrupt> hidden_;
  int descriptor_ = -1;
};

}  // namespace liteconv
