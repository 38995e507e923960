#include "converter/xla/program/shape.h"

#include "ir/base/limits.h"
#include "ir/types/axes.h"

namespace liteconv::xla {

DType ToRealDType(const ArrayType& array) {
  Require(!array.is_complex,
          "complex numbers are not supported here; pass their real and imaginary parts");
  return ToDType(array);
}

Type ToType(const ArrayType& array) { return {ToRealDType(array), ToPartType(array).shape}; }

DType ToDType(const ArrayType& array) {
  Require(array.sizes.size() <= limits::kRank, Code::kOverLimit, "its rank is above the limit of ",
          limits::kRank);
  Require(!array.is_dynamic, "HLO's dynamic dimensions are not supported",
          Advice("export it for fixed sizes, or with jax.export"));
  ElementCount(array.sizes.Filter([](int64_t size) { return size != kFreeSize; }));
  Require(array.dtype.has_value(), "the element type ", array.unsupported_dtype,
          " is not supported");
  return *array.dtype;
}

Type ToPartType(const ArrayType& array) {
  const DType dtype = ToDType(array);
  Require(!array.has_free_size(), "it has a free size that nothing determines");
  return {dtype, ToDims(array.sizes)};
}

Ints StorageOrder(const ArrayType& array) {
  if (array.minor_to_major.empty()) return Range(array.sizes.size());
  Ints order(array.minor_to_major.rbegin(), array.minor_to_major.rend());
  Require(order.size() == array.sizes.size() && IsPermutation(order), Code::kDamagedFile,
          "its layout is no order of its axes");
  return order;
}

Tensor ToTensor(const Literal& literal) {
  const DType dtype = ToPartType(literal.type).dtype;
  Ints order = StorageOrder(literal.type);
  Ints sizes = literal.type.sizes;
  if (literal.type.is_complex) {
    order.push_back(sizes.size());
    sizes.push_back(2);
  }
  if (literal.is_splat) {
    const Ints one(sizes.size(), 1);
    return Tensor(dtype, literal.type.is_complex ? one.With(one.size() - 1, 2) : one,
                  literal.read())
        .Broadcast(sizes);
  }
  return Tensor(dtype, sizes.Pick(order), literal.read()).Transposed(Inverse(order));
}

}  // namespace liteconv::xla
