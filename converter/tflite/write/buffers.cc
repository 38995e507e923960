#include "converter/tflite/write/buffers.h"

#include <xxhash.h>

#include <cstring>

#include "converter/support/parallel.h"
#include "converter/support/progress.h"
#include "converter/support/resident_pages.h"
#include "converter/tflite/string_buffer.h"
#include "ir/base/limits.h"
#include "ir/constants/nibbles.h"
#include "ir/types/quantization.h"

namespace liteconv::tflite {
namespace {

constexpr int64_t kAlignment = 16;
constexpr int64_t kLengthBytes = sizeof(uint32_t);
// XNNPACK may read this far past a tensor.
constexpr int64_t kSpareBytes = 128;
// A block is transposed, scaled and written while it is in the cache.
constexpr int64_t kBlockBytes = 256 << 10;
constexpr int64_t kBeginningElements = 64;

// Each block of a transposed weight touches all its pages. If those do not stay resident, a few
// large blocks are quicker than many that fit the cache.
List<Tensor> BlocksOf(const Tensor& tensor) {
  constexpr int64_t kMostBytesResident = 96 << 20;
  constexpr int64_t kSweeps = 32;
  const bool is_swept = !tensor.is_sequential() && tensor.byte_size() > kMostBytesResident;
  return tensor.Blocks(is_swept ? tensor.byte_size() / kSweeps : kBlockBytes);
}

// A block of a weight of over 256 MiB is copied in bands of columns, each of which lies in a part
// of the source.
void CopyBlock(const Tensor& block, std::byte* out) {
  constexpr int64_t kMostBytesAtOnce = 8 << 20;
  constexpr int64_t kBands = 16;
  const Ints sizes = block.sizes().Filter([](int64_t size) { return size > 1; });
  if (block.byte_size() <= kMostBytesAtOnce || sizes.size() < 2) return block.CopyTo(out);
  const Tensor rows = block.Reshaped(sizes);
  const int64_t row_bytes = block.byte_size() / sizes[0];
  const int64_t width = (sizes[1] + kBands - 1) / kBands;
  for (int64_t column = 0; column < sizes[1]; column += width) {
    const Bytes band =
        rows.Sliced(Ints(sizes.size(), 0).With(1, column),
                    sizes.With(1, std::min(width, sizes[1] - column)), Ints(sizes.size(), 1))
            .bytes();
    const int64_t run = band.size() / sizes[0];
    for (int64_t row = 0; row < sizes[0]; ++row) {
      std::memcpy(out + row * row_bytes + column * (row_bytes / sizes[1]), band.data() + row * run,
                  run);
    }
    GiveBackPagesNow();
  }
}

std::string SpeltOut(const Tensor& block) {
  std::string bytes(block.byte_size(), 0);
  CopyBlock(block, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

// Of two tensors of one size, never holding more than a block of each.
bool HaveEqualBytes(const Tensor& a, const Tensor& b) {
  const List<Tensor> others = BlocksOf(b);
  int64_t next = 0;
  std::string ahead;
  return BlocksOf(a).All([&](const Tensor& block) {
    while (std::ssize(ahead) < block.byte_size()) ahead += SpeltOut(others[next++]);
    const bool is_equal = ahead.starts_with(SpeltOut(block));
    ahead.erase(0, block.byte_size());
    return is_equal;
  });
}

struct Piece {
  int64_t offset;
  Tensor block;
};

// The pieces that fill the file from `begin` to `end`, with zeros between them.
struct Stretch {
  int64_t begin, end;
  List<Piece> pieces;
};

void WriteStretch(Output& file, const Stretch& stretch) {
  const int64_t size = stretch.end - stretch.begin;
  if (stretch.pieces.size() == 1) {
    const Tensor& block = stretch.pieces[0].block;
    if (block.is_plain() && block.byte_size() == size)
      return file.Write(stretch.begin, block.bytes().text());
  }
  thread_local std::string staging;
  if (std::ssize(staging) < size) staging.resize(size);
  int64_t filled = 0;
  for (const auto& [offset, block] : stretch.pieces) {
    const int64_t position = offset - stretch.begin;
    std::memset(staging.data() + filled, 0, position - filled);
    CopyBlock(block, reinterpret_cast<std::byte*>(staging.data() + position));
    filled = position + block.byte_size();
  }
  std::memset(staging.data() + filled, 0, size - filled);
  file.Write(stretch.begin, {staging.data(), static_cast<size_t>(size)});
}

}  // namespace

uint64_t Buffers::ContentHash(int64_t i) {
  const auto [entry, is_new] = content_hashes_.try_emplace(i);
  if (is_new) {
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                         XXH3_freeState);
    XXH3_64bits_reset(state.get());
    for (const Tensor& block : BlocksOf(tensors_[i])) {
      const std::string bytes = SpeltOut(block);
      XXH3_64bits_update(state.get(), bytes.data(), bytes.size());
    }
    entry->second = XXH3_64bits_digest(state.get());
  }
  return entry->second;
}

uint32_t Buffers::Add(const Tensor& constant) {
  if (constant.count() == 0) return 0;
  Require(constant.count() - constant.Compact().count() <= limits::kRepeatedElements,
          Code::kOverLimit, "a weight of type ", constant.type(),
          " repeats more than the limit of ", limits::kRepeatedElements, " elements");
  const Tensor tensor = constant.dtype() == DType::kString ? EncodeStrings(constant) : constant;
  Ints& alike = by_beginning_[{tensor.byte_size(),
                               std::string(tensor.Head(kBeginningElements).bytes().text())}];
  const int64_t added = tensors_.size();
  tensors_.push_back(tensor);
  for (const int64_t i : alike) {
    if (tensors_[i].IsSameView(tensor) ||
        (ContentHash(i) == ContentHash(added) && HaveEqualBytes(tensors_[i], tensor))) {
      tensors_.pop_back();
      content_hashes_.erase(added);
      return i + 1;
    }
  }
  alike.push_back(added);
  return added + 1;
}

uint32_t Buffers::AddNibbles(const Tensor& levels) {
  for (auto [entry, end] = nibbles_.equal_range(levels.ViewHash()); entry != end; ++entry) {
    if (entry->second.first.IsSameView(levels)) return entry->second.second;
  }
  const uint32_t index = Add(PackedNibbles(levels));
  nibbles_.emplace(levels.ViewHash(), std::pair(levels, index));
  return index;
}

uint32_t Buffers::AddBlockScales(const SharedQuantization& quantization) {
  const auto [entry, is_new] = block_scales_.try_emplace(quantization);
  const List<float>& scales = quantization->scales;
  if (is_new) {
    const Bytes bytes(quantization, scales.data(), scales.size() * ByteWidth(DType::kF32));
    entry->second = Add(Tensor(DType::kF32, {scales.size()}, bytes).ConvertedTo(DType::kF16));
  }
  return entry->second;
}

std::string Buffers::Beginning(uint32_t index) const {
  return index == 0 ? "" : std::string(tensors_[index - 1].Head(sizeof(double)).bytes().text());
}

Ints Buffers::Place(int64_t start) const {
  Ints offsets;
  for (const Tensor& tensor : tensors_) {
    offsets.push_back((start + kLengthBytes + kAlignment - 1) / kAlignment * kAlignment);
    start = offsets.back() + tensor.byte_size();
  }
  offsets.push_back(start + kSpareBytes);
  return offsets;
}

void Buffers::Write(Output& file, int64_t start) const {
  const Ints offsets = Place(start);
  List<Stretch> stretches = {{start, start}};
  const auto append = [&](int64_t offset, const Tensor& block) {
    if (offset + block.byte_size() - stretches.back().begin > kBlockBytes) {
      stretches.back().end = offset;
      stretches.push_back({offset});
    }
    stretches.back().pieces.push_back({offset, block});
  };
  for (int64_t i = 0; i < tensors_.size(); ++i) {
    int64_t offset = offsets[i];
    append(offset - kLengthBytes, Tensor::Vector(DType::kU32, {byte_size(i)}));
    for (const Tensor& block : BlocksOf(tensors_[i])) {
      append(offset, block);
      offset += block.byte_size();
    }
  }
  stretches.back().end = offsets.back();
  Progress progress("writing", offsets.back() - start);
  ParallelFor(stretches.size(), [&](int64_t i) {
    WriteStretch(file, stretches[i]);
    progress.Advance(stretches[i].end - stretches[i].begin);
  });
}

}  // namespace liteconv::tflite
