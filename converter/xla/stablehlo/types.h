// The types of VHLO, the dialect in which portable StableHLO is stored.
#pragma once

#include <optional>

#include "converter/xla/program/shape.h"
#include "converter/xla/stablehlo/bytecode.h"
#include "converter/xla/stablehlo/cursor.h"

namespace liteconv::xla::stablehlo {

// How a file holds one number.
struct NumberType {
  // Empty if the IR lacks the type.
  std::optional<DType> dtype;
  std::string_view name;
  int bits;
};

// Decodes the entries of a file's table of types, each once.
class TypeTable {
 public:
  explicit TypeTable(const Bytecode& file) : file_(file), shapes_(file.types.size()) {}

  const Shape& ShapeAt(int64_t index) { return ShapeAt(index, 0); }
  // The type of an op with these results: a tuple, unless there is exactly one.
  Shape ShapeOfResults(const Ints& indices);
  NumberType NumberAt(int64_t index) const;
  // How a constant of this tensor type holds its elements.
  NumberType StorageOf(int64_t index) const;
  // Whether this is the type that stands for an absent attribute.
  bool IsNone(int64_t index) const;

 private:
  const Shape& ShapeAt(int64_t index, int64_t depth);
  Shape Tuple(const Ints& indices, int64_t depth);
  ArrayType Array(int64_t index);
  ArrayType Element(int64_t index);

  const Bytecode& file_;
  List<std::optional<Shape>> shapes_;
  // The leaves of tuples and the scales of grids so far. They are limited, because types refer to
  // each other, and so a small table can describe any number of them.
  int64_t work_ = 0;
};

}  // namespace liteconv::xla::stablehlo
