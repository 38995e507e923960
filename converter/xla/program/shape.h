// XLA's types and constants, as a file declares them. They may be ones that the IR cannot hold,
// which is only refused once an instruction that the outputs need has such a type.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "ir/constants/tensor.h"

namespace liteconv::xla {

// A size that StableHLO leaves to run time.
inline constexpr int64_t kFreeSize = -1;

// The values that a quantized array can hold: scale * (level - zero_point).
struct Grid {
  DType storage;
  int64_t lowest = 0, highest = 0;
  // One of each, or one for each index along `axis`.
  List<double> scales;
  Ints zero_points;
  std::optional<int64_t> axis;
};

struct ArrayType {
  // Of a complex array, the type of its real and imaginary parts. Empty if the IR lacks the type.
  std::optional<DType> dtype;
  // What the file calls an element type that the IR lacks.
  std::string unsupported_dtype;
  bool is_complex = false;
  Ints sizes;
  // HLO's kind of dynamic size, for which `sizes` holds a bound.
  bool is_dynamic = false;
  // The axes as they lie in memory, innermost first. Empty for row-major order.
  Ints minor_to_major;
  // Null unless the array is quantized. `dtype` is then the float that it stands for.
  std::shared_ptr<const Grid> grid;

  bool has_free_size() const { return sizes.Contains(kFreeSize); }
};

// The type of an instruction: an array, or a tuple. The IR has no tuples, so a tuple is held as its
// leaves: all the arrays in it, at any depth, in order.
struct Shape {
  List<ArrayType> leaves;
  bool is_tuple = false;
  // How many of the leaves belong to each element of a tuple.
  Ints leaves_per_element;
};

struct Literal {
  ArrayType type;
  // Yields the elements in the order of the type's layout. The parts of complex numbers alternate.
  std::function<Bytes()> read;
  // Whether it yields only one element, which all the others repeat.
  bool is_splat = false;
};

// Of a complex array, the type of its parts. Refuses what the IR cannot hold.
DType ToDType(const ArrayType& array);
// Refuses a complex array too.
DType ToRealDType(const ArrayType& array);
// Refuses a complex array, and a free size.
Type ToType(const ArrayType& array);
// Like ToType(), but a complex array has the type of its parts, as in ir/builders/complex.h.
Type ToPartType(const ArrayType& array);
// The axes as they lie in memory, outermost first.
Ints StorageOrder(const ArrayType& array);
// A complex literal gets a last axis of size 2, for its parts.
Tensor ToTensor(const Literal& literal);

}  // namespace liteconv::xla
