// An immutable constant: a strided view of shared bytes, usually those of the mapped source file.
// Transposing, slicing, broadcasting, scaling and shifting only change the view, so the work is
// done once, when the bytes are asked for. In place of bytes, it may view a function that computes
// them, so that the widened or rounded weights of a large model are never all in memory.
#pragma once

#include <functional>
#include <optional>

#include "ir/base/bytes.h"
#include "ir/types/type.h"

namespace liteconv {

class Tensor {
 public:
  // `bytes` hold the elements in row-major order.
  Tensor(DType dtype, Ints sizes, Bytes bytes);

  // `Wide` is float, double or int64_t.
  template <typename Wide>
  static Tensor Of(DType dtype, const Ints& sizes, const List<Wide>& values);
  static Tensor Filled(DType dtype, const Ints& sizes, double value);
  static Tensor Vector(DType dtype, const Ints& values) {
    return Of(dtype, {values.size()}, values);
  }

  // Writes the elements at `count` indices of the first axis. Any thread may call it.
  using RowWriter = std::function<void(int64_t first, int64_t count, std::byte* out)>;
  // Its rows are computed each time that they are read. `are_nibbles` promises that they fit 4
  // bits: from -8 to 7 in i8, or up to 15 in u8.
  static Tensor Computed(DType dtype, const Ints& sizes, RowWriter write, bool are_nibbles = false);

  DType dtype() const { return dtype_; }
  const Ints& sizes() const { return sizes_; }
  int64_t rank() const { return sizes_.size(); }
  int64_t count() const;
  int64_t byte_size() const { return count() * ByteWidth(dtype_); }
  Type type() const { return {dtype_, ToDims(sizes_)}; }

  Tensor Reshaped(const Ints& sizes) const;
  Tensor Transposed(const Ints& perm) const;
  Tensor Broadcast(const Ints& sizes) const;
  // A negative step walks backwards from `begin`.
  Tensor Sliced(const Ints& begin, const Ints& sizes, const Ints& steps) const;
  // A slice along the first axis.
  Tensor Rows(int64_t first, int64_t count) const;
  // The same values in another type, each converted when it is read.
  Tensor ConvertedTo(DType dtype) const;
  // For f32. The argument must broadcast into this tensor.
  Tensor Scaled(const Tensor& factor) const { return With(factor, Role::kFactors); }
  Tensor Shifted(const Tensor& addend) const { return With(addend, Role::kAddends); }
  // Undoes broadcasting: an axis that only repeats its first element gets size 1.
  Tensor Compact() const;
  // The first `count` elements, or all there are, as a vector. The others are not touched.
  Tensor Head(int64_t count) const;
  // Consecutive parts of about `bytes` each, to be produced one at a time.
  List<Tensor> Blocks(int64_t bytes) const;

  // The elements in row-major order. Copies only if the view is not plain.
  Bytes bytes() const;
  bool is_plain() const;
  // Whether it reads its source from front to back, so that each block is a stretch of that.
  bool is_sequential() const;
  bool is_known_to_hold_nibbles() const { return is_computed() && views_[0].producer->are_nibbles; }
  void CopyTo(std::byte* out) const;
  template <typename Wide>
  List<Wide> values() const;
  // The value of every element, if all are the same.
  std::optional<double> Splat() const;

  // Whether both are the same view of the same bytes; cheap, unlike comparing values.
  bool IsSameView(const Tensor& other) const;
  // Equal for the same view.
  size_t ViewHash() const;

 private:
  enum class Role { kElements, kFactors, kAddends };

  struct Producer {
    int64_t row_length;
    RowWriter write;
    bool are_nibbles;
  };

  struct View {
    Bytes storage;
    int64_t offset;
    Ints strides;
    Role role = Role::kElements;
    // In place of `storage`.
    std::shared_ptr<const Producer> producer;
  };

  bool is_computed() const { return views_[0].producer != nullptr; }
  void Produce(std::byte* out) const;

  // An equal tensor whose views have one stride per axis.
  Tensor Strided() const;
  Tensor With(const Tensor& operand, Role role) const;

  DType dtype_;
  Ints sizes_;
  // What the views walk. It differs from `sizes_` after a reshape that strides cannot express.
  Ints extents_;
  // The elements, and then the factors and addends, in the order in which they apply.
  List<View> views_;
};

}  // namespace liteconv
