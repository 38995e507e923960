#include "converter/source/wire.h"

namespace liteconv {

uint64_t WireReader::TakeVarint() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 0x7FU) << shift;
    if (byte < 0x80) return value;
  }
  state_ = rest_.empty() ? State::kTruncated : State::kMalformed;
  return 0;
}

std::optional<WireField> WireReader::Next() {
  if (rest_.empty() || state_ != State::kIntact) return std::nullopt;
  const char* start = rest_.data();
  const uint64_t tag = TakeVarint();
  if (state_ != State::kIntact) return std::nullopt;
  WireField field{.number = static_cast<int>(tag >> 3U),
                  .type = static_cast<WireType>(tag & 7U),
                  .tag = {start, rest_.data()}};
  const bool is_fixed = field.type == WireType::kFixed32 || field.type == WireType::kFixed64;
  if (tag > UINT32_MAX || field.number == 0 ||
      (!is_fixed && field.type != WireType::kVarint && field.type != WireType::kDelimited)) {
    state_ = State::kMalformed;
    return std::nullopt;
  }
  const uint64_t width = field.type == WireType::kFixed32 ? 4 : 8;
  field.value = is_fixed ? width : TakeVarint();
  if (state_ != State::kIntact) return std::nullopt;
  if (field.type != WireType::kVarint) {
    if (field.value > rest_.size()) state_ = State::kTruncated;
    field.payload = rest_.substr(0, field.value);
    rest_.remove_prefix(field.payload.size());
  }
  field.encoded = {start, rest_.data()};
  return field;
}

}  // namespace liteconv
