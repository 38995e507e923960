// Where the library reads models and writes results. Files on disk serve it by default, and buffers
// do for a caller that has no file system, or its model at hand.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/base/bytes.h"

namespace liteconv {

// A result in the making. It appears whole on Commit(), or not at all.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  // Comes first, and makes room for the whole content.
  virtual void Start(int64_t size) = 0;
  // Several threads may write different parts at once.
  virtual void Write(int64_t offset, std::string_view bytes) = 0;
  // In place of both, for a content that is complete. An output in memory keeps it without a copy.
  virtual void Fill(const Bytes& content);
  virtual void Commit() = 0;
  // After Commit(): brings back what was there before, since another output has failed.
  virtual void Undo() {}
  // Whether the content goes to a pipe or the like, from which Undo() cannot take it back.
  virtual bool is_stream() const { return false; }
};

// Several threads may use one at once. A refusal gives the cause of a failed read, and leaves
// naming the file to the caller.
class Files {
 public:
  enum class Kind { kAbsent, kFile, kFolder };

  Files() = default;
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;
  virtual ~Files() = default;

  // The file's size adds to the conversion's allowance.
  Bytes Read(const std::string& path);
  void Write(const std::string& path, std::string_view content);

  // What cannot be examined counts as a file, so that reading it tells why.
  virtual Kind KindOf(const std::string& path) = 0;
  // The names of a folder's files and folders, in any order.
  virtual std::vector<std::string> NamesIn(const std::string& folder) = 0;
  // The one name of an existing file or folder, without links, "." or "..".
  virtual std::string Resolve(const std::string& path) = 0;
  // Whether both lead to one file, which need not exist yet.
  virtual bool AreSame(const std::string& a, const std::string& b) = 0;
  // Refuses if a file has changed since it was read, so that parts of its content may not agree.
  virtual void RequireUnchanged() {}
  virtual std::unique_ptr<Output> Create(const std::string& path) = 0;
  // What `write` commits to an output that has no name, for a result that is yet to be checked.
  virtual Bytes Draft(const std::function<void(Output&)>& write) = 0;

 private:
  virtual Bytes Open(const std::string& path) = 0;
};

}  // namespace liteconv
