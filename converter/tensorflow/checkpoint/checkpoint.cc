#include "converter/tensorflow/checkpoint/checkpoint.h"

#include <leveldb/env.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

#include <bit>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "converter/source/format.h"
#include "converter/support/parallel.h"
#include "converter/support/paths.h"
#include "converter/tensorflow/checkpoint/crc32c.h"
#include "converter/tensorflow/checkpoint/pieces.h"
#include "converter/tensorflow/checkpoint/table_blocks.h"
#include "converter/tensorflow/proto/values.h"

namespace liteconv::tensorflow {
namespace {

constexpr std::string_view kIndexFile = "variables/variables.index";

class FileInMemory : public leveldb::RandomAccessFile {
 public:
  explicit FileInMemory(std::string_view content) : content_(content) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    const std::string_view part =
        content_.substr(std::min<uint64_t>(offset, content_.size()), size);
    *result = {part.data(), part.size()};
    return leveldb::Status::OK();
  }

 private:
  std::string_view content_;
};

void RequireIntact(const leveldb::Status& status) {
  if (!status.ok())
    Refuse(Code::kDamagedFile, "the checkpoint is truncated or damaged (", status.ToString(), ')');
}

absl::flat_hash_map<std::string, std::string> ReadTable(std::string_view content) {
  RequirePlausibleBlocks(content);
  FileInMemory file(content);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  RequireIntact(leveldb::Table::Open(options, &file, content.size(), &opened));
  const std::unique_ptr<leveldb::Table> table(opened);
  leveldb::ReadOptions reading;
  reading.verify_checksums = true;
  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(reading));
  absl::flat_hash_map<std::string, std::string> rows;
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    rows[row->key().ToString()] = row->value().ToString();
  }
  RequireIntact(row->status());
  return rows;
}

Bytes ReadPart(Files& files, const std::string& path) {
  Bytes content = files.Read(path);
  RequireNoLfsPointer(content.text());
  return content;
}

uint32_t Masked(uint32_t crc) { return std::rotr(crc, 15) + 0xA282EAD8; }

}  // namespace

template <typename Message>
Message Checkpoint::Entry(const std::string& key) const {
  const auto row = index_.find(key);
  Require(row != index_.end(), Code::kDamagedFile, "the checkpoint has no tensor ", Quote(key),
          "; does it belong to this model?");
  Message message;
  Require(message.ParseFromString(row->second), Code::kDamagedFile, "the checkpoint's entry for ",
          Quote(key), " is damaged");
  return message;
}

Checkpoint::Checkpoint(Files& files, std::string folder)
    : files_(files), folder_(std::move(folder)) {
  InContext([] { return kIndexFile; },
            [&] {
              index_ = ReadTable(ReadPart(files_, PathIn(folder_, kIndexFile)).text());
              const auto header = Entry<proto::BundleHeaderProto>("");
              Require(header.endianness() == proto::BundleHeaderProto::LITTLE,
                      "big-endian checkpoints are not supported");
              shard_count_ = header.num_shards();
            });
}

Tensor Checkpoint::Read(const std::string& key, const std::string& part) {
  const bool is_in_pieces = !Entry<proto::BundleEntryProto>(key).slices().empty();
  const Tensor whole = is_in_pieces ? Assembled(key) : ReadEntry(key);
  return part.empty() ? whole : PartOf(whole, part);
}

const Tensor& Checkpoint::Assembled(const std::string& key) {
  if (assembled_.contains(key)) return assembled_.at(key);
  const auto entry = Entry<proto::BundleEntryProto>(key);
  List<Piece> pieces;
  for (const proto::TensorSliceProto& slice : entry.slices()) {
    Ints starts;
    Ints lengths;
    for (const proto::TensorSliceProto::Extent& extent : slice.extent()) {
      starts.push_back(extent.start());
      lengths.push_back(extent.has_length() ? extent.length() : -1);
    }
    pieces.push_back({starts, ReadEntry(KeyOfPiece(key, starts, lengths))});
  }
  return assembled_.emplace(key, Joined(pieces, ToSizes(entry.shape()).value_or(Ints())))
      .first->second;
}

Tensor Checkpoint::ReadEntry(const std::string& key) {
  const auto entry = Entry<proto::BundleEntryProto>(key);
  const DType dtype = ToDType(entry.dtype());
  Require(dtype != DType::kString, "the variable ", Quote(key),
          " holds strings, which is not supported");
  const std::string file =
      absl::StrCat("variables/variables.data-", absl::Dec(entry.shard_id(), absl::kZeroPad5),
                   "-of-", absl::Dec(shard_count_, absl::kZeroPad5));
  const Bytes bytes =
      InContext([&]() -> std::string_view { return file; },
                [&] {
                  Bytes& shard = shards_[entry.shard_id()];
                  if (shard.size() == 0) shard = ReadPart(files_, PathIn(folder_, file));
                  return InContext(
                      [&] {
                        return Diagnostic::Of(
                            {Code::kDamagedFile, "the checkpoint is truncated: ", Quote(key)});
                      },
                      [&] { return shard.Sub(entry.offset(), entry.size()); });
                });
  unverified_.push_back({file, key, bytes, entry.crc32c()});
  VerifyInBackground();
  return {dtype, ToSizes(entry.shape()).value_or(Ints()), bytes};
}

void Checkpoint::Unverified::Verify() const {
  Require(Masked(Crc32c(bytes.text())) == checksum, Code::kDamagedFile, file,
          ": the checkpoint is damaged: the checksum of ", Quote(key), " is wrong",
          Advice("copy or download it again"));
}

// Importing takes one core, so another can verify what has been read so far.
void Checkpoint::VerifyInBackground() {
  const bool is_busy = !verifying_.empty() && verifying_.back().wait_for(std::chrono::seconds(0)) !=
                                                  std::future_status::ready;
  constexpr int64_t kLeastBytes = 1 << 20;
  if (is_busy || unverified_.back().bytes.size() < kLeastBytes) return;
  verifying_.push_back(InBackground([tensors = std::exchange(unverified_, {})] {
    for (const Unverified& tensor : tensors) tensor.Verify();
  }));
}

void Checkpoint::VerifyChecksums() {
  const List<Unverified> tensors = std::exchange(unverified_, {});
  ParallelFor(tensors.size(), [&](int64_t i) { tensors[i].Verify(); });
  for (std::future<void>& batch : std::exchange(verifying_, {})) batch.get();
}

}  // namespace liteconv::tensorflow
