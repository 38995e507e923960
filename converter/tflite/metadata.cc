#include "converter/tflite/metadata.h"

#include <algorithm>
#include <cstring>

namespace liteconv::tflite {
namespace {

// A zip archive's members are followed by a directory, with an entry for each, and an end record.
constexpr std::string_view kEndMagic = "PK\5\6";
constexpr int64_t kEndBytes = 22;
constexpr int64_t kDirectorySizeAt = 12;
constexpr int64_t kDirectoryOffsetAt = 16;
constexpr int64_t kEntryBytes = 46;
constexpr int64_t kMemberOffsetAt = 42;

template <typename Number>
int64_t Load(const Bytes& bytes, int64_t position) {
  Number number = 0;
  std::memcpy(&number, bytes.Sub(position, sizeof number).data(), sizeof number);
  return number;
}

struct Directory {
  // Where `bytes` hold an offset from the start of the file, and the lowest of them.
  Ints offset_fields;
  int64_t first_offset;
  // Of the first member within `bytes`.
  int64_t start;
};

Directory ReadDirectory(const Bytes& bytes) {
  const int64_t end = bytes.size() - kEndBytes;
  const int64_t begin = end - Load<uint32_t>(bytes, end + kDirectorySizeAt);
  Ints fields = {end + kDirectoryOffsetAt};
  for (int64_t entry = begin; entry < end;) {
    fields.push_back(entry + kMemberOffsetAt);
    const int64_t fixed = entry;
    entry += kEntryBytes;
    // The lengths of its name, its extra fields and its comment.
    for (const int64_t length_at : {28, 30, 32}) entry += Load<uint16_t>(bytes, fixed + length_at);
  }
  const Ints offsets = fields.Map([&](int64_t field) { return Load<uint32_t>(bytes, field); });
  const int64_t first = std::ranges::min(offsets);
  return {fields, first, begin - (offsets[0] - first)};
}

}  // namespace

Bytes FindArchive(const Bytes& file) {
  if (file.size() < kEndBytes ||
      !file.text().substr(file.size() - kEndBytes).starts_with(kEndMagic))
    return {};
  return InContext([] { return "the archive of files after the model is damaged"; },
                   [&] {
                     const int64_t start = ReadDirectory(file).start;
                     return file.Sub(start, file.size() - start);
                   });
}

std::string MoveArchive(const Bytes& archive, int64_t offset) {
  if (archive.size() == 0) return "";
  Require(offset + archive.size() <= UINT32_MAX, "a model of this size cannot have attached files");
  const Directory directory = ReadDirectory(archive);
  std::string moved(archive.text());
  for (const int64_t field : directory.offset_fields) {
    const uint32_t number = Load<uint32_t>(archive, field) - directory.first_offset + offset;
    std::memcpy(&moved[field], &number, sizeof number);
  }
  return moved;
}

}  // namespace liteconv::tflite
