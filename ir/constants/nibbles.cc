#include "ir/constants/nibbles.h"

#include "ir/types/axes.h"

namespace liteconv {

Tensor UnpackedNibbles(const Bytes& packed, const Ints& sizes, NibbleCode code) {
  const int64_t total = ElementCount(sizes);
  Require(packed.size() == (total + 1) / 2, total, " integers of 4 bits need ", (total + 1) / 2,
          " bytes, not ", packed.size());
  const bool is_unsigned = code == NibbleCode::kUnsigned;
  // With its sign bit flipped, two's complement is the value plus 8.
  const unsigned flip = code == NibbleCode::kSigned ? 8 : 0;
  const unsigned bias = is_unsigned ? 0 : 8;
  const auto unpack = [=](int64_t first, int64_t count, std::byte* out) {
    for (int64_t i = first; i < first + count; ++i) {
      const unsigned nibble = std::to_integer<unsigned>(packed.data()[i / 2]) >> (i % 2 * 4) & 15U;
      out[i - first] = static_cast<std::byte>((nibble ^ flip) - bias);
    }
  };
  return Tensor::Computed(is_unsigned ? DType::kU8 : DType::kI8, {total}, unpack,
                          /*are_nibbles=*/true)
      .Reshaped(sizes);
}

Tensor PackedNibbles(const Tensor& levels) {
  const int64_t total = levels.count();
  const Tensor flat = levels.is_sequential() ? levels.Reshaped({total})
                                             : Tensor(levels.dtype(), {total}, levels.bytes());
  const auto pack = [=](int64_t first, int64_t count, std::byte* out) {
    const Bytes bytes = flat.Rows(2 * first, std::min(2 * count, total - 2 * first)).bytes();
    const std::byte* from = bytes.data();
    const int64_t pairs = bytes.size() / 2;
    for (int64_t i = 0; i < pairs; ++i)
      out[i] = (from[2 * i] & std::byte{15}) | from[2 * i + 1] << 4;
    if (pairs < count) out[pairs] = from[2 * pairs] & std::byte{15};
  };
  return Tensor::Computed(DType::kU8, {(total + 1) / 2}, pack);
}

}  // namespace liteconv
