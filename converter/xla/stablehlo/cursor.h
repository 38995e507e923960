// Reads the numbers and byte strings that MLIR bytecode is made of.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "ir/base/bytes.h"
#include "ir/base/list.h"

namespace liteconv::xla::stablehlo {

// A number whose lowest bit is a flag of its own.
struct Flagged {
  int64_t number;
  bool flag;
};

// Every method refuses to read past the end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : bytes_(std::move(bytes)) {}

  bool at_end() const { return position_ == bytes_.size(); }
  const std::byte* address() const { return bytes_.data() + position_; }

  uint8_t Byte() { return std::to_integer<uint8_t>(*Skip(1)); }
  Bytes Take(int64_t count) {
    Skip(count);
    return bytes_.Sub(position_ - count, count);
  }
  // A length, and that many bytes.
  Bytes Blob() { return Take(Number()); }

  // The zeros at the low end of the first byte count the bytes that follow it.
  uint64_t Bits() {
    const uint8_t first = Byte();
    const int more = std::countr_zero(first);
    uint64_t rest = 0;
    std::memcpy(&rest, Skip(more), more);
    return more == 8 ? rest : (rest << 8 | first) >> (more + 1);
  }
  int64_t Number() {
    const uint64_t bits = Bits();
    Require(bits <= INT64_MAX, "a number is out of range");
    return static_cast<int64_t>(bits);
  }
  // The lowest bit is the sign.
  int64_t Signed() {
    const uint64_t bits = Bits();
    return static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
  }
  Flagged WithFlag() {
    const uint64_t bits = Bits();
    return {static_cast<int64_t>(bits >> 1), (bits & 1) != 0};
  }

  // The length of a list. Every item takes a byte, which bounds the memory that a list can ask for.
  int64_t Count() {
    const int64_t count = Number();
    Require(count <= bytes_.size() - position_, "a list is longer than the data that holds it");
    return count;
  }
  // A count, and that many items.
  template <typename ReadItem>
  auto Each(const ReadItem& read_item) {
    List<decltype(read_item())> items;
    for (int64_t left = Count(); left > 0; --left) items.push_back(read_item());
    return items;
  }
  Ints Numbers() {
    return Each([&] { return Number(); });
  }

 private:
  const std::byte* Skip(int64_t count) {
    Require(count <= bytes_.size() - position_, "it ends too early");
    position_ += count;
    return address() - count;
  }

  Bytes bytes_;
  int64_t position_ = 0;
};

}  // namespace liteconv::xla::stablehlo
