#include "converter/tensorflow/checkpoint/crc32c.h"

#include <array>
#include <new>

// RHash uses x86's instruction for it. A build for another system has LevelDB's tables at hand.
#ifdef LITECONV_LEVELDB_CRC32C
#include <util/crc32c.h>
#else
#include <rhash.h>
#endif

namespace liteconv::tensorflow {

uint32_t Crc32c(std::string_view data) {
#ifdef LITECONV_LEVELDB_CRC32C
  return leveldb::crc32c::Value(data.data(), data.size());
#else
  std::array<unsigned char, 4> big_endian{};
  // RHash can only fail to allocate its state.
  if (rhash_msg(RHASH_CRC32C, data.data(), data.size(), big_endian.data()) < 0) {
    throw std::bad_alloc();
  }
  uint32_t checksum = 0;
  for (const unsigned char byte : big_endian) checksum = checksum << 8U | byte;
  return checksum;
#endif
}

}  // namespace liteconv::tensorflow
