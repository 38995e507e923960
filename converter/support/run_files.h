// The files of one run. No output may be a file that the run reads or another output, and the
// outputs appear together or not at all.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "converter/support/files.h"
#include "ir/base/list.h"
#include "ir/base/message.h"

namespace liteconv {

class RunFiles final : public Files {
 public:
  explicit RunFiles(Files& files) : files_(files) {}

  // Every file that is read is protected. Naming one beforehand gives an early refusal, which calls
  // it by its `role`. An empty path is ignored, here and below.
  void Protect(const std::string& path, const std::string& role);
  // `subject` is what a refusal calls the output. It may take the place of the input `replaced`.
  void Plan(const std::string& path, const Message& subject, const std::string& replaced = "");
  // Until this, committing an output does nothing.
  void Publish();

  // The size of each file that has been read, by its path.
  std::map<std::string, int64_t> SizesRead();

  Kind KindOf(const std::string& path) override { return files_.KindOf(path); }
  std::vector<std::string> NamesIn(const std::string& folder) override {
    return files_.NamesIn(folder);
  }
  std::string Resolve(const std::string& path) override { return files_.Resolve(path); }
  bool AreSame(const std::string& a, const std::string& b) override { return files_.AreSame(a, b); }
  void RequireUnchanged() override { files_.RequireUnchanged(); }
  std::unique_ptr<Output> Create(const std::string& path) override;
  Bytes Draft(const std::function<void(Output&)>& write) override { return files_.Draft(write); }

 private:
  struct Planned {
    std::string path;
    Message subject;
    std::string replaced;
  };

  Bytes Open(const std::string& path) override;
  void RequireNoClash();

  Files& files_;
  std::mutex mutex_;
  // The role of each input, by its path.
  std::map<std::string, std::string> inputs_;
  std::map<std::string, int64_t> sizes_;
  List<Planned> outputs_;
  List<std::shared_ptr<Output>> committed_;
};

}  // namespace liteconv
