#include "ir/constants/tensor.h"

#include <algorithm>
#include <cstring>

#include "ir/base/allowance.h"
#include "ir/constants/elements.h"
#include "ir/constants/strided.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

template <typename Fill>
Bytes NewBytes(int64_t size, const Fill& fill) {
  Allowance::RequireRoomFor(size);
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would first fill the buffer with zeros.
  const std::shared_ptr<std::byte[]> buffer(new std::byte[size]);
  fill(buffer.get());
  return {buffer, buffer.get(), size};
}

}  // namespace

Tensor::Tensor(DType dtype, Ints sizes, Bytes bytes)
    : dtype_(dtype), sizes_(std::move(sizes)), extents_(sizes_) {
  Require(bytes.size() == byte_size(), "a constant of type ", dtype, sizes_, " needs ", byte_size(),
          " bytes, but has ", bytes.size());
  views_.push_back({std::move(bytes), 0, RowMajorStrides(sizes_)});
}

template <typename Wide>
Tensor Tensor::Of(DType dtype, const Ints& sizes, const List<Wide>& values) {
  return {dtype, sizes, NewBytes(values.size() * ByteWidth(dtype), [&](std::byte* out) {
            StoreElements(dtype, values.data(), values.size(), out);
          })};
}

Tensor Tensor::Filled(DType dtype, const Ints& sizes, double value) {
  return Of<double>(dtype, {}, {value}).Broadcast(sizes);
}

Tensor Tensor::Computed(DType dtype, const Ints& sizes, RowWriter write, bool are_nibbles) {
  Tensor result(dtype, {0}, {});
  if (ElementCount(sizes) == 0) return result.Reshaped(sizes);
  const Ints strides = RowMajorStrides(sizes);
  result.sizes_ = result.extents_ = sizes;
  result.views_[0].strides = strides;
  result.views_[0].producer = std::make_shared<const Producer>(
      Producer{sizes.empty() ? 1 : strides[0], std::move(write), are_nibbles});
  return result;
}

Tensor Tensor::Rows(int64_t first, int64_t count) const {
  return Sliced(Ints(rank(), 0).With(0, first), sizes_.With(0, count), Ints(rank(), 1));
}

Tensor Tensor::ConvertedTo(DType dtype) const {
  if (dtype == dtype_) return *this;
  const Tensor source = rank() == 0 ? Reshaped({1}) : Strided();
  const auto convert = [source, dtype](int64_t first, int64_t count, std::byte* out) {
    const List<float> values = source.Rows(first, count).values<float>();
    StoreElements(dtype, values.data(), values.size(), out);
  };
  return Computed(dtype, source.sizes_, convert).Reshaped(sizes_);
}

int64_t Tensor::count() const { return ElementCount(sizes_); }

Tensor Tensor::Strided() const {
  return extents_ == sizes_ ? *this : Tensor(dtype_, sizes_, bytes());
}

Tensor Tensor::Reshaped(const Ints& sizes) const {
  Require(ElementCount(sizes) == count(), "cannot reshape ", sizes_, " to ", sizes);
  Tensor result = *this;
  result.sizes_ = result.extents_ = sizes;
  for (View& view : result.views_) {
    if (!Restride(extents_, sizes, view.strides)) {
      result.extents_ = extents_;
      result.views_ = views_;
      break;
    }
  }
  return result;
}

Tensor Tensor::Transposed(const Ints& perm) const {
  Require(perm.size() == rank() && IsPermutation(perm), "cannot transpose ", sizes_, " by ", perm);
  // Each block of a transpose would compute all rows again.
  Tensor result =
      is_computed() && perm != Range(rank()) ? Tensor(dtype_, sizes_, bytes()) : Strided();
  result.sizes_ = result.extents_ = sizes_.Pick(perm);
  for (View& view : result.views_) view.strides = view.strides.Pick(perm);
  return result;
}

Tensor Tensor::Broadcast(const Ints& sizes) const {
  if (sizes == sizes_) return *this;
  Require(BroadcastsInto(ToDims(sizes_), ToDims(sizes)), "cannot broadcast ", sizes_, " to ",
          sizes);
  ElementCount(sizes);
  Tensor result = Reshaped(Ints(sizes.size() - rank(), 1) + sizes_).Strided();
  for (int64_t axis = 0; axis < sizes.size(); ++axis) {
    if (result.sizes_[axis] != 1) continue;
    for (View& view : result.views_) view.strides[axis] = 0;
  }
  result.sizes_ = result.extents_ = sizes;
  return result;
}

Tensor Tensor::Sliced(const Ints& begin, const Ints& sizes, const Ints& steps) const {
  Require(sizes.size() == rank(), "cannot slice ", sizes, " out of ", sizes_);
  if (ElementCount(sizes) == 0) return {dtype_, sizes, Bytes()};
  Tensor result = Strided();
  for (int64_t axis = 0; axis < rank(); ++axis) {
    const int64_t last = (Dim(sizes[axis] - 1) * steps[axis] + begin[axis]).size();
    Require(std::min(begin[axis], last) >= 0 && std::max(begin[axis], last) < sizes_[axis],
            "a slice of ", sizes, " at ", begin, " reaches outside ", sizes_);
    for (View& view : result.views_) {
      view.offset += begin[axis] * view.strides[axis];
      view.strides[axis] *= sizes[axis] == 1 ? 0 : steps[axis];
    }
  }
  result.sizes_ = result.extents_ = sizes;
  return result;
}

Tensor Tensor::With(const Tensor& operand, Role role) const {
  constexpr int64_t kMostViews = 4;
  Require(dtype_ == DType::kF32 && operand.dtype_ == DType::kF32,
          "only f32 can be scaled or shifted");
  const Tensor compact = operand.Compact();
  Tensor result = views_.size() < kMostViews ? Strided() : Tensor(dtype_, sizes_, bytes());
  result.views_.push_back(
      Tensor(dtype_, compact.sizes_, compact.bytes()).Broadcast(sizes_).views_[0]);
  result.views_.back().role = role;
  return result;
}

Tensor Tensor::Compact() const {
  if (extents_ != sizes_) return *this;
  Tensor result = *this;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (count() > 0 && views_.All([&](const View& view) { return view.strides[axis] == 0; })) {
      result.sizes_[axis] = result.extents_[axis] = 1;
    }
  }
  return result;
}

List<Tensor> Tensor::Blocks(int64_t bytes) const {
  // A transposed block needs enough rows to use most of each cache line of the source.
  constexpr int64_t kFewestRows = 32;
  Tensor walk = *this;
  walk.sizes_ = extents_;
  if (byte_size() <= bytes) return {walk};

  const Ints row_sizes = RowMajorStrides(extents_);
  int64_t axis = 0;
  while (row_sizes[axis] * ByteWidth(dtype_) > bytes) ++axis;
  const int64_t rows =
      std::max(bytes / (row_sizes[axis] * ByteWidth(dtype_)) / kFewestRows, int64_t{1}) *
      kFewestRows;
  const Ints inner = extents_.Sub(axis + 1);
  List<Tensor> blocks;
  Ints outer(axis, 0);
  do {
    for (int64_t row = 0; row < extents_[axis]; row += rows) {
      blocks.push_back(
          walk.Sliced(outer + Ints{row} + Ints(inner.size(), 0),
                      Ints(axis, 1) + Ints{std::min(rows, extents_[axis] - row)} + inner,
                      Ints(extents_.size(), 1)));
    }
  } while (NextIndex(outer, extents_.Sub(0, axis)));
  return blocks;
}

bool Tensor::is_plain() const { return views_.size() == 1 && !is_computed() && is_sequential(); }

bool Tensor::is_sequential() const {
  int64_t expected = 1;
  for (int64_t axis = extents_.size() - 1; axis >= 0; --axis) {
    if (extents_[axis] != 1 && views_[0].strides[axis] != expected) return false;
    expected *= extents_[axis];
  }
  return true;
}

Bytes Tensor::bytes() const {
  if (count() == 0) return {};
  if (is_plain()) return views_[0].storage.Sub(views_[0].offset * ByteWidth(dtype_), byte_size());
  return NewBytes(byte_size(), [&](std::byte* out) { CopyTo(out); });
}

void Tensor::Produce(std::byte* out) const {
  // So many elements at a time, and the floats that they come from, stay in the cache.
  constexpr int64_t kElementsAtOnce = 1 << 15;
  if (count() == 0) return;
  const View& view = views_[0];
  const int64_t width = ByteWidth(dtype_);
  const int64_t row = view.producer->row_length;
  int64_t lowest = view.offset;
  int64_t highest = view.offset;
  for (int64_t axis = 0; axis < extents_.size(); ++axis) {
    (view.strides[axis] < 0 ? lowest : highest) += (extents_[axis] - 1) * view.strides[axis];
  }
  const int64_t first = lowest / row;
  const int64_t rows = highest / row + 1 - first;
  const auto write_rows = [&](std::byte* to) {
    const int64_t step = std::max<int64_t>(kElementsAtOnce / row, 1);
    for (int64_t done = 0; done < rows; done += step) {
      view.producer->write(first + done, std::min(step, rows - done), to + done * row * width);
    }
  };
  if (is_sequential() && rows * row == count()) return write_rows(out);
  const Bytes touched = NewBytes(rows * row * width, write_rows);
  CopyStrided(touched.data() + (view.offset - first * row) * width, extents_, view.strides, width,
              out);
}

void Tensor::CopyTo(std::byte* out) const {
  const int64_t width = ByteWidth(dtype_);
  for (const View& view : views_) {
    if (view.producer) {
      Produce(out);
      continue;
    }
    const std::byte* first = view.storage.data() + view.offset * width;
    if (view.role == Role::kElements) CopyStrided(first, extents_, view.strides, width, out);
    if (view.role == Role::kFactors) MultiplyStrided(first, extents_, view.strides, out);
    if (view.role == Role::kAddends) AddStrided(first, extents_, view.strides, out);
  }
}

template <typename Wide>
List<Wide> Tensor::values() const {
  Allowance::RequireRoomFor(count() * static_cast<int64_t>(sizeof(Wide)));
  List<Wide> values(count());
  LoadElements(dtype_, bytes().data(), count(), values.data());
  return values;
}

Tensor Tensor::Head(int64_t count) const {
  count = std::min(count, this->count());
  Tensor corner = *this;
  int64_t wanted = count;
  for (int64_t axis = extents_.size() - 1; axis >= 0 && count > 0; --axis) {
    corner.extents_[axis] = std::min(extents_[axis], wanted);
    wanted = (wanted + extents_[axis] - 1) / extents_[axis];
  }
  corner.sizes_ = corner.extents_;
  return {dtype_, {count}, corner.bytes().Sub(0, count * ByteWidth(dtype_))};
}

std::optional<double> Tensor::Splat() const {
  constexpr int64_t kGlance = 8;
  constexpr int64_t kBlockBytes = 4 << 20;
  if (count() == 0) return std::nullopt;
  const View& elements = views_[0];
  if (views_.size() == 1 && !is_computed() && (count() == 1 || elements.strides.AllAre(0))) {
    double only = 0;
    LoadElements(dtype_, elements.storage.data() + elements.offset * ByteWidth(dtype_), 1, &only);
    return only;
  }
  Tensor walk = *this;
  walk.sizes_ = extents_;
  walk = walk.Compact();
  const Tensor head = walk.Head(kGlance);
  const auto is_uniform = [&](const Tensor& part) {
    const Bytes bytes = part.bytes();
    const int64_t width = ByteWidth(dtype_);
    return std::memcmp(bytes.data(), head.bytes().data(), width) == 0 &&
           std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
  };
  if (!is_uniform(head) || !walk.Blocks(kBlockBytes).All(is_uniform)) return std::nullopt;
  return head.values<double>()[0];
}

bool Tensor::IsSameView(const Tensor& other) const {
  return dtype_ == other.dtype_ && sizes_ == other.sizes_ && extents_ == other.extents_ &&
         std::equal(views_.begin(), views_.end(), other.views_.begin(), other.views_.end(),
                    [](const View& a, const View& b) {
                      return a.storage.data() == b.storage.data() && a.offset == b.offset &&
                             a.strides == b.strides && a.role == b.role && a.producer == b.producer;
                    });
}

size_t Tensor::ViewHash() const {
  const std::hash<const void*> hash;
  return hash(views_.back().storage.data()) + hash(views_[0].producer.get()) + views_[0].offset;
}

template Tensor Tensor::Of(DType, const Ints&, const List<float>&);
template Tensor Tensor::Of(DType, const Ints&, const List<double>&);
template Tensor Tensor::Of(DType, const Ints&, const Ints&);
template List<float> Tensor::values() const;
template List<double> Tensor::values() const;
template Ints Tensor::values() const;

}  // namespace liteconv
