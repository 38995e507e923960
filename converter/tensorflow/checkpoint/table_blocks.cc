#include "converter/tensorflow/checkpoint/table_blocks.h"

#include <google/protobuf/io/coded_stream.h>
#include <snappy.h>

#include <cstring>

#include "ir/base/refusal.h"

namespace liteconv::tensorflow {
namespace {

void RequireSound(bool holds) {
  Require(holds, Code::kDamagedFile, "the checkpoint is truncated or damaged");
}

uint64_t TakeVarint(std::string_view& bytes) {
  constexpr size_t kLongest = 10;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                std::min(bytes.size(), kLongest));
  uint64_t number = 0;
  RequireSound(stream.ReadVarint64(&number));
  bytes.remove_prefix(stream.CurrentPosition());
  return number;
}

std::string_view Take(std::string_view& bytes, uint64_t size) {
  RequireSound(size <= bytes.size());
  const std::string_view front = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return front;
}

struct StoredBlock {
  std::string_view bytes;
  // By early releases of TensorFlow, with Snappy.
  bool is_compressed;
};

// A handle is an offset and a size. The byte after the block tells its compression.
StoredBlock TakeBlock(std::string_view& handle, std::string_view table) {
  Take(table, TakeVarint(handle));
  const std::string_view bytes = Take(table, TakeVarint(handle));
  if (table.starts_with('\0')) return {bytes, false};
  // Three bytes of Snappy stand for 64 at most.
  constexpr size_t kGreatestRatio = 22;
  size_t size = 0;
  RequireSound(table.starts_with('\1') &&
               snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size) &&
               size <= bytes.size() * kGreatestRatio);
  return {bytes, true};
}

std::string ContentOf(const StoredBlock& block) {
  if (!block.is_compressed) return std::string(block.bytes);
  std::string content;
  RequireSound(snappy::Uncompress(block.bytes.data(), block.bytes.size(), &content));
  return content;
}

// A block ends with the offsets at which reading may start, and their count.
std::string_view Rows(std::string_view block) {
  uint32_t count = 0;
  RequireSound(block.size() >= sizeof count);
  std::memcpy(&count, &block[block.size() - sizeof count], sizeof count);
  const std::string_view rows = Take(block, block.size() - (count + uint64_t{1}) * sizeof count);
  RequireSound(block.starts_with(std::string_view("\0\0\0\0", sizeof count)));
  return rows;
}

}  // namespace

void RequirePlausibleBlocks(std::string_view table) {
  constexpr size_t kFooterBytes = 48;
  Require(table.size() >= kFooterBytes, Code::kDamagedFile, "the checkpoint is truncated");
  std::string_view footer = table.substr(table.size() - kFooterBytes);
  TakeBlock(footer, table);
  // The second block holds the handles of all others.
  const std::string index = ContentOf(TakeBlock(footer, table));
  for (std::string_view rows = Rows(index); !rows.empty();) {
    TakeVarint(rows);
    const uint64_t key_size = TakeVarint(rows);
    const uint64_t handle_size = TakeVarint(rows);
    Take(rows, key_size);
    std::string_view handle = Take(rows, handle_size);
    TakeBlock(handle, table);
  }
}

}  // namespace liteconv::tensorflow
