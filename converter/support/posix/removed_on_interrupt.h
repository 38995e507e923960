#pragma once

#include <string>

namespace liteconv {

// While this lives, an interrupt removes the file, or the folder with the files in it.
class RemovedOnInterrupt {
 public:
  explicit RemovedOnInterrupt(std::string path);
  RemovedOnInterrupt(const RemovedOnInterrupt&) = delete;
  RemovedOnInterrupt& operator=(const RemovedOnInterrupt&) = delete;
  ~RemovedOnInterrupt();

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

}  // namespace liteconv
