// A file that appears whole or not at all.
#pragma once

#include <string>
#include <string_view>

namespace liteconv {

// Writes beside the destination, and takes its place on Commit(). Until then an older file stays
// as it is, and neither a refusal nor an interrupt leaves anything behind.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Allocates the file in one step, which is quicker and finds a full disk early.
  void Reserve(int64_t size) const;
  // Several threads may write different parts at once.
  void Write(int64_t offset, std::string_view bytes) const;
  void Commit();

 private:
  [[noreturn]] void Fail() const;

  std::string path_;
  std::string destination_;
  // Empty once committed, and for a device such as /dev/null, which is written in place.
  std::string temporary_;
  int descriptor_ = -1;
};

void WriteFile(const std::string& path, std::string_view content);

// For a program's main(): makes SIGINT, SIGTERM and SIGHUP remove the unfinished file first.
void RemoveUnfinishedOutputOnInterrupt();

}  // namespace liteconv
