// Between f32 tensors and the plain arrays that vector code reads and writes.
#pragma once

#include <memory>

#include "ir/base/allowance.h"
#include "ir/constants/tensor.h"
#include "ir/types/axes.h"

namespace liteconv {

// A tensor of the elements that `fill(float*)` writes. The allocator hands out the buffers of
// values that are no longer needed again.
template <typename Fill>
Tensor NewFloats(const Ints& sizes, const Fill& fill) {
  constexpr std::align_val_t kCacheLine{64};
  const int64_t bytes = ElementCount(sizes) * ByteWidth(DType::kF32);
  Allowance::RequireRoomFor(bytes);
  const std::shared_ptr<void> buffer(::operator new(bytes, kCacheLine),
                                     [](void* start) { ::operator delete(start, kCacheLine); });
  fill(static_cast<float*>(buffer.get()));
  return {DType::kF32, sizes, Bytes(buffer, buffer.get(), bytes)};
}

// An equal tensor whose elements lie in row-major order, and at a float's alignment, which those in
// a mapped file need not.
inline Tensor Aligned(const Tensor& x) {
  if (x.is_plain() && reinterpret_cast<uintptr_t>(x.bytes().data()) % alignof(float) == 0) return x;
  return NewFloats(x.sizes(), [&](float* out) { x.CopyTo(reinterpret_cast<std::byte*>(out)); });
}

// A tensor's elements as an array, which lives as long as this does.
class Floats {
 public:
  explicit Floats(const Tensor& tensor) : bytes_(Aligned(tensor).bytes()) {}

  const float* data() const { return reinterpret_cast<const float*>(bytes_.data()); }

 private:
  Bytes bytes_;
};

}  // namespace liteconv
