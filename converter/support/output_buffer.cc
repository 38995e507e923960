#include "converter/support/output_buffer.h"

#include <cstdlib>
#include <new>
#include <utility>

namespace liteconv {

void OutputBuffer::Start(int64_t size) {
  // A string would be zeroed byte by byte in WebAssembly, and even where its pages are fresh.
  // NOLINTNEXTLINE(*-no-malloc,*-owning-memory)
  writable_ = static_cast<char*>(std::calloc(ToMemorySize(size + 1), 1));
  if (writable_ == nullptr) throw std::bad_alloc();
  content_ = {std::shared_ptr<char>(writable_, std::free), writable_, size};
}

void OutputBuffer::Write(int64_t offset, std::string_view bytes) {
  Assert(offset + std::ssize(bytes) <= content_.size(), "an output outgrows its size");
  bytes.copy(writable_ + offset, bytes.size());
}

Bytes DraftInMemory(const std::function<void(Output&)>& write) {
  Bytes draft;
  OutputBuffer output([&](Bytes content) { draft = std::move(content); });
  write(output);
  return draft;
}

size_t ToMemorySize(int64_t size) {
  if (std::cmp_greater(size, std::string().max_size())) throw std::bad_alloc();
  return static_cast<size_t>(size);
}

}  // namespace liteconv
