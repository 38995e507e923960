#pragma once

#include <map>
#include <mutex>

#include "converter/support/files.h"

namespace liteconv {

// Buffers under the names of files. A folder is any path with a buffer below it, so a SavedModel
// or a model with external data can be served too.
class MemoryFiles final : public Files {
 public:
  // Without a copy: constants stay views of `content`.
  void Put(const std::string& path, Bytes content);

  Kind KindOf(const std::string& path) override;
  std::vector<std::string> NamesIn(const std::string& folder) override;
  std::string Resolve(const std::string& path) override;
  bool AreSame(const std::string& a, const std::string& b) override;
  std::unique_ptr<Output> Create(const std::string& path) override;
  Bytes Draft(const std::function<void(Output&)>& write) override;

 private:
  Bytes Open(const std::string& path) override;

  std::mutex mutex_;
  std::map<std::string, Bytes> buffers_;
};

}  // namespace liteconv
