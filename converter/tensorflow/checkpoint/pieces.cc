#include "converter/tensorflow/checkpoint/pieces.h"

#include <cstring>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ir/base/allowance.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

void RequireFitting(bool holds) {
  Require(holds, Code::kDamagedFile, "the pieces of a partitioned variable do not fit together");
}

// In as few bytes as hold it with 7 bits in each, of which as many leading bits are inverted. Keys
// then sort as their numbers do.
std::string OrderedNumber(int64_t number) {
  constexpr int kMostBytes = 8;
  int length = 1;
  while (length < kMostBytes && (number >= 0 ? number : ~number) >= int64_t{1} << (7 * length - 1))
    ++length;
  std::string bytes;
  for (int i = length - 1; i >= 0; --i) {
    bytes += static_cast<char>(static_cast<uint64_t>(number) >> (8U * i));
  }
  bytes[0] = static_cast<char>(static_cast<uint8_t>(bytes[0]) ^
                               (0xFF00U >> static_cast<unsigned>(length)));
  return bytes;
}

}  // namespace

std::string KeyOfPiece(const std::string& key, const Ints& starts, const Ints& lengths) {
  using namespace std::string_literals;
  // A zero, the name with its terminator, and the rank after its length in bytes.
  std::string bytes = "\0"s + key + "\0\1"s;
  bytes += starts.empty() ? "\0"s : "\1"s + static_cast<char>(starts.size());
  for (int64_t axis = 0; axis < starts.size(); ++axis) {
    bytes += OrderedNumber(starts[axis]) + OrderedNumber(lengths[axis]);
  }
  return bytes;
}

Tensor Joined(const List<Piece>& pieces, const Ints& sizes) {
  const DType dtype = pieces[0].values.dtype();
  int64_t count = 0;
  for (const Piece& piece : pieces) {
    RequireFitting(piece.values.dtype() == dtype && piece.values.rank() == sizes.size() &&
                   piece.starts.size() == sizes.size());
    for (int64_t axis = 0; axis < sizes.size(); ++axis) {
      RequireFitting(piece.starts[axis] >= 0 && piece.starts[axis] <= sizes[axis] &&
                     piece.values.sizes()[axis] <= sizes[axis] - piece.starts[axis]);
    }
    count += piece.values.count();
  }
  RequireFitting(count == ElementCount(sizes));
  if (sizes.empty()) return pieces[0].values;
  Allowance::SpendOnTable(count);
  const int64_t width = ByteWidth(dtype);
  const Ints strides = RowMajorStrides(sizes);
  std::string whole(count * width, 0);
  for (const Piece& piece : pieces) {
    const Bytes bytes = piece.values.bytes();
    const int64_t row = piece.values.sizes().back() * width;
    Ints index(sizes.size(), 0);
    for (int64_t done = 0; done < bytes.size(); done += row) {
      int64_t offset = 0;
      for (int64_t axis = 0; axis < sizes.size(); ++axis) {
        offset += (piece.starts[axis] + index[axis]) * strides[axis];
      }
      std::memcpy(whole.data() + offset * width, bytes.data() + done, row);
      NextIndex(index, piece.values.sizes().With(sizes.size() - 1, 1));
    }
  }
  return {dtype, sizes, Bytes::Own(std::move(whole))};
}

Tensor PartOf(const Tensor& whole, const std::string& part) {
  const std::vector<std::string> extents = absl::StrSplit(part.substr(part.rfind(' ') + 1), ':');
  RequireFitting(std::ssize(extents) == whole.rank());
  Ints starts(whole.rank(), 0);
  Ints sizes = whole.sizes();
  for (int64_t axis = 0; axis < whole.rank(); ++axis) {
    if (extents[axis] == "-") continue;
    const std::pair<std::string, std::string> ends = absl::StrSplit(extents[axis], ',');
    RequireFitting(absl::SimpleAtoi(ends.first, &starts[axis]) &&
                   absl::SimpleAtoi(ends.second, &sizes[axis]) && starts[axis] >= 0 &&
                   sizes[axis] >= 0 && sizes[axis] <= whole.sizes()[axis] - starts[axis]);
  }
  return whole.Sliced(starts, sizes, Ints(whole.rank(), 1));
}

}  // namespace liteconv::tensorflow
