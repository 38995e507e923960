#pragma once

#include "converter/support/files.h"

namespace liteconv {

// An output in memory, which Commit() hands to `deliver`.
class OutputBuffer : public Output {
 public:
  explicit OutputBuffer(std::function<void(Bytes)> deliver) : deliver_(std::move(deliver)) {}

  void Start(int64_t size) override;
  void Write(int64_t offset, std::string_view bytes) override;
  void Fill(const Bytes& content) override { content_ = content; }
  void Commit() override { deliver_(content_); }

 private:
  std::function<void(Bytes)> deliver_;
  Bytes content_;
  // The start of content_, if Start() made it.
  char* writable_ = nullptr;
};

// What `write` commits.
Bytes DraftInMemory(const std::function<void(Output&)>& write);

// Throws std::bad_alloc for a size beyond the address space, which a cast would cut down.
size_t ToMemorySize(int64_t size);

}  // namespace liteconv
