#pragma once

#include <map>
#include <mutex>

#include "converter/support/disk.h"

namespace liteconv {

// The operating system's files. They are mapped for reading, and replaced whole.
class DiskFiles final : public Files {
 public:
  Kind KindOf(const std::string& path) override;
  std::vector<std::string> NamesIn(const std::string& folder) override;
  std::string Resolve(const std::string& path) override;
  bool AreSame(const std::string& a, const std::string& b) override;
  void RequireUnchanged() override;
  std::unique_ptr<Output> Create(const std::string& path) override;
  Bytes Draft(const std::function<void(Output&)>& write) override;

 private:
  Bytes Open(const std::string& path) override;

  std::mutex mutex_;
  // How each file was when it was first read.
  std::map<std::string, disk::Status> opened_;
};

}  // namespace liteconv
