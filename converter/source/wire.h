// The Protocol Buffers wire format, read without a schema and without a limit on size.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace liteconv {

enum class WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

struct WireField {
  int number = 0;
  WireType type = WireType::kVarint;
  // The varint, or the length that the payload should have.
  uint64_t value = 0;
  std::string_view payload;
  // The whole field, and the part of it that holds the number and the type.
  std::string_view encoded, tag;

  bool IsDelimited(int wanted) const { return number == wanted && type == WireType::kDelimited; }
};

class WireReader {
 public:
  enum class State { kIntact, kTruncated, kMalformed };

  explicit WireReader(std::string_view message) : rest_(message) {}

  // Empty at the end and after a fault. A payload that is cut short is still returned.
  std::optional<WireField> Next();
  State state() const { return state_; }

 private:
  uint64_t TakeVarint();

  std::string_view rest_;
  State state_ = State::kIntact;
};

}  // namespace liteconv
