#include "converter/support/zip.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <utility>

#include "ir/base/limits.h"

namespace liteconv {
namespace {

constexpr std::string_view kClosingMagic = "PK\5\6";
constexpr int64_t kClosingBytes = 22;
constexpr size_t kChunkBytes = 1 << 20;
constexpr uLong kUtf8Flag = 1 << 11;

// What minizip takes for a file: it reads `source`, or writes `written`, which lies at `start`.
struct Stream {
  std::string_view source;
  std::string written;
  uint64_t start = 0;
  uint64_t position = start;

  static Stream& Of(voidpf stream) { return *static_cast<Stream*>(stream); }

  static uLong Read(voidpf /*opaque*/, voidpf stream, void* data, uLong size) {
    Stream& from = Of(stream);
    if (from.position >= from.source.size()) return 0;
    size = from.source.copy(static_cast<char*>(data), size, from.position);
    from.position += size;
    return size;
  }

  static uLong Write(voidpf /*opaque*/, voidpf stream, const void* data, uLong size) {
    Stream& to = Of(stream);
    to.written.replace(to.position - to.start, size, static_cast<const char*>(data), size);
    to.position += size;
    return size;
  }

  // NOLINTNEXTLINE(google-runtime-int): minizip asks for this type.
  static long Seek(voidpf /*opaque*/, voidpf stream, ZPOS64_T offset, int origin) {
    Stream& file = Of(stream);
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += file.position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += file.source.size();
    file.position = offset;
    return 0;
  }

  zlib_filefunc64_def Functions() {
    return {.zopen64_file = [](voidpf opaque, const void*, int) { return opaque; },
            .zread_file = Read,
            .zwrite_file = Write,
            .ztell64_file = [](voidpf, voidpf stream) -> ZPOS64_T { return Of(stream).position; },
            .zseek64_file = Seek,
            .zclose_file = [](voidpf, voidpf) { return 0; },
            .zerror_file = [](voidpf, voidpf) { return 0; },
            .opaque = this};
  }
};

void RequireIntact(bool intact) {
  Require(intact, Code::kDamagedFile, "the archive is damaged or cut short",
          Advice("save or copy it again"));
}

// Memory grows with the bytes that really come, whatever size the archive declares.
Bytes ReadCurrent(unzFile archive, const unz_file_info64& header, bool unpack) {
  Require(header.compression_method == 0 || header.compression_method == Z_DEFLATED,
          "the archive uses a method of compression other than deflate",
          Advice("save it without compression"));
  RequireIntact(unzOpenCurrentFile2(archive, nullptr, nullptr, unpack ? 0 : 1) == UNZ_OK);
  const uint64_t declared = unpack ? header.uncompressed_size : header.compressed_size;
  std::string content;
  while (content.size() < declared) {
    const size_t start = content.size();
    const int count = static_cast<int>(std::min<uint64_t>(kChunkBytes, declared - start));
    content.resize(start + count);
    RequireIntact(unzReadCurrentFile(archive, &content[start], count) == count);
  }
  // Closing an unpacked member compares its checksum.
  RequireIntact(unzCloseCurrentFile(archive) == UNZ_OK);
  return Bytes::Own(std::move(content));
}

// Writes an archive that starts at `offset` in its file.
class ZipWriter {
 public:
  explicit ZipWriter(int64_t offset) : stream_{.start = static_cast<uint64_t>(offset)} {
    zlib_filefunc64_def functions = stream_.Functions();
    handle_.reset(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
  }

  // `packed` is the content as `header` says that it is stored.
  void Add(const std::string& name, const unz_file_info64& header, std::string_view packed) {
    const auto require = [&](bool holds) { Require(holds, Quote(name), " cannot be archived"); };
    const zip_fileinfo stamp = {.dosDate = header.dosDate, .external_fa = header.external_fa};
    require(name.size() <= UINT16_MAX &&
            zipOpenNewFileInZip4_64(
                handle_.get(), name.c_str(), &stamp, nullptr, 0, nullptr, 0, nullptr,
                static_cast<int>(header.compression_method), /*level=*/0, /*raw=*/1, 0, 0, 0,
                nullptr, 0, header.version, header.flag & kUtf8Flag,
                /*zip64=*/header.uncompressed_size >= UINT32_MAX ? 1 : 0) == ZIP_OK);
    for (size_t start = 0; start < packed.size(); start += kChunkBytes) {
      require(zipWriteInFileInZip(handle_.get(), &packed[start],
                                  std::min(kChunkBytes, packed.size() - start)) == ZIP_OK);
    }
    require(zipCloseFileInZipRaw64(handle_.get(), header.uncompressed_size, header.crc) == ZIP_OK);
  }

  std::string Finish() {
    handle_.reset();
    return std::move(stream_.written);
  }

 private:
  Stream stream_;
  std::unique_ptr<void, int (*)(zipFile)> handle_{
      nullptr, [](zipFile file) { return zipClose(file, nullptr); }};
};

}  // namespace

bool EndsInZip(const Bytes& file) {
  // A closing record at the very end marks an archive even if the rest of it is damaged.
  if (file.size() >= kClosingBytes &&
      file.text().substr(file.size() - kClosingBytes).starts_with(kClosingMagic))
    return true;
  // Otherwise a comment may follow the record.
  Stream stream{.source = file.text()};
  zlib_filefunc64_def functions = stream.Functions();
  unzFile archive = unzOpen2_64("", &functions);
  const bool has_member = unzGoToFirstFile(archive) == UNZ_OK;
  unzClose(archive);
  return has_member;
}

struct ZipReader::Archive {
  Bytes file;
  Stream stream;
  std::unique_ptr<void, int (*)(unzFile)> handle{nullptr, unzClose};
  List<std::pair<unz64_file_pos, unz_file_info64>> members;
};

ZipReader::ZipReader(Bytes file) : archive_(std::make_shared<Archive>()) {
  // An archive without members is only its closing record, which minizip does not find.
  if (file.text().starts_with(kClosingMagic)) return;
  archive_->stream.source = file.text();
  archive_->file = std::move(file);
  zlib_filefunc64_def functions = archive_->stream.Functions();
  archive_->handle.reset(unzOpen2_64("", &functions));
  unzFile handle = archive_->handle.get();
  unz_global_info64 whole{};
  RequireIntact(unzGetGlobalInfo64(handle, &whole) == UNZ_OK);
  std::string name(UINT16_MAX, '\0');
  for (uint64_t i = 0; i < whole.number_entry; ++i) {
    RequireIntact((i == 0 ? unzGoToFirstFile(handle) : unzGoToNextFile(handle)) == UNZ_OK);
    auto& [place, header] = archive_->members.emplace_back();
    RequireIntact(unzGetFilePos64(handle, &place) == UNZ_OK &&
                  unzGetCurrentFileInfo64(handle, &header, name.data(), name.size(), nullptr, 0,
                                          nullptr, 0) == UNZ_OK);
    names_.push_back(name.substr(0, header.size_filename));
  }
}

Bytes ZipReader::Read(int64_t index) {
  const auto& [place, header] = archive_->members[index];
  Require(header.uncompressed_size <= limits::kHeldBytes - unpacked_bytes_, Code::kOverLimit,
          "with its ", header.uncompressed_size, " bytes the archive is over the limit of ",
          limits::kHeldBytes, Advice("save less in one file"));
  unpacked_bytes_ += header.uncompressed_size;
  RequireIntact(unzGoToFilePos64(archive_->handle.get(), &place) == UNZ_OK);
  return ReadCurrent(archive_->handle.get(), header, /*unpack=*/true);
}

std::string ZipReader::MovedTo(int64_t offset) {
  ZipWriter writer(offset);
  // Members may overlap, so that a small archive lists any number of bytes.
  uint64_t room = archive_->file.size();
  for (int64_t i = 0; i < names_.size(); ++i) {
    const auto& [place, header] = archive_->members[i];
    RequireIntact(header.compressed_size <= room &&
                  unzGoToFilePos64(archive_->handle.get(), &place) == UNZ_OK);
    room -= header.compressed_size;
    writer.Add(names_[i], header,
               ReadCurrent(archive_->handle.get(), header, /*unpack=*/false).text());
  }
  return writer.Finish();
}

std::string WriteZip(const List<ZipMember>& members) {
  constexpr uLong kFirstDayOf1980 = 0x00210000;
  ZipWriter writer(0);
  for (const auto& [name, content] : members) {
    const std::string_view bytes = content.text();
    writer.Add(name,
               {.flag = kUtf8Flag,
                .dosDate = kFirstDayOf1980,
                .crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()),
                .uncompressed_size = bytes.size()},
               bytes);
  }
  return writer.Finish();
}

}  // namespace liteconv
