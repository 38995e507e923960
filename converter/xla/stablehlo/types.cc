#include "converter/xla/stablehlo/types.h"

#include <bit>
#include <cmath>
#include <map>

#include "ir/base/limits.h"

namespace liteconv::xla::stablehlo {
namespace {

enum TypeCode : int8_t {
  kForeignType = -1,
  kComplex = 1,
  kTensorType = 20,
  kEncodedTensorType = 21,
  kToken = 22,
  kTuple = 23,
  kQuantized = 24,
  kNone = 33,
  kQuantizedPerAxis = 30,
};

// A type's code, and a cursor on what follows it.
struct OpenType {
  int64_t code;
  Cursor rest;
};

OpenType Open(const Entry& entry) {
  Cursor cursor(entry.content);
  const int64_t code =
      entry.dialect == "vhlo" && entry.is_binary ? cursor.Number() : int64_t{kForeignType};
  return {code, cursor};
}

struct TensorType {
  Ints sizes;
  int64_t element;
};

// Empty for another kind of type. An encoding only gives upper bounds for free sizes.
std::optional<TensorType> AsTensor(OpenType type) {
  if (type.code != kTensorType && type.code != kEncodedTensorType) return std::nullopt;
  if (type.code == kEncodedTensorType) type.rest.Number();
  const Ints sizes = type.rest.Each([&] {
    const int64_t size = type.rest.Signed();
    Require(size >= 0 || size == INT64_MIN, "a size is negative");
    return size < 0 ? kFreeSize : size;
  });
  Require(sizes.size() <= limits::kRank, Code::kOverLimit, "a rank is above the limit of ",
          limits::kRank);
  return TensorType{sizes, type.rest.Number()};
}

bool IsQuantized(const OpenType& type) {
  return type.code == kQuantized || type.code == kQuantizedPerAxis;
}

// The parts that both kinds of quantized type start with.
struct QuantizedHead {
  NumberType storage;
  NumberType expressed;
};

QuantizedHead ReadHead(Cursor& cursor, const TypeTable& types) {
  const bool is_signed = (cursor.Number() & 1) != 0;
  const NumberType held = types.NumberAt(cursor.Number());
  // The flag decides the sign, whatever the integer type says. Narrow integers take a byte each.
  const DType dtype = held.bits <= 8    ? (is_signed ? DType::kI8 : DType::kU8)
                      : held.bits == 16 ? (is_signed ? DType::kI16 : DType::kU16)
                                        : DType::kI32;
  const bool is_supported = held.bits > 1 && (held.bits < 32 || (held.bits == 32 && is_signed));
  return {{is_supported ? std::optional(dtype) : std::nullopt, held.name, held.bits},
          types.NumberAt(cursor.Number())};
}

Grid ReadGrid(OpenType& type, DType storage) {
  Cursor& cursor = type.rest;
  const auto scale = [&] { return std::bit_cast<double>(cursor.Signed()); };
  const auto integer = [&] { return cursor.Signed(); };
  Grid grid = {.storage = storage};
  if (type.code == kQuantized) {
    grid.scales = {scale()};
    grid.zero_points = {integer()};
  } else {
    grid.axis = cursor.Number();
  }
  grid.lowest = integer();
  grid.highest = integer();
  if (grid.axis) {
    grid.scales = cursor.Each(scale);
    grid.zero_points = cursor.Each(integer);
  }
  const auto fits = [&](int64_t level) {
    return static_cast<double>(level) >= Lowest(storage) &&
           static_cast<double>(level) <= Highest(storage);
  };
  Require(grid.scales.All([](double each) { return each > 0 && std::isfinite(each); }) &&
              grid.zero_points.size() == grid.scales.size() && grid.zero_points.All(fits) &&
              fits(grid.lowest) && fits(grid.highest) && grid.lowest < grid.highest,
          "a quantized type has parameters that are not valid");
  return grid;
}

}  // namespace

NumberType TypeTable::NumberAt(int64_t index) const {
  using enum DType;
  static const std::map<int64_t, NumberType> by_code = {
      {0, {kBool, "i1", 1}},   {2, {kBF16, "bf16", 16}}, {3, {kF16, "f16", 16}},
      {4, {kF32, "f32", 32}},  {5, {kF64, "f64", 64}},   {9, {kI64, "index", 64}},
      {10, {{}, "i4", 4}},     {11, {kI8, "i8", 8}},     {12, {kI16, "i16", 16}},
      {13, {kI32, "i32", 32}}, {14, {kI64, "i64", 64}},  {15, {{}, "ui4", 4}},
      {16, {kU8, "ui8", 8}},   {17, {kU16, "ui16", 16}}, {18, {kU32, "ui32", 32}},
      {19, {{}, "ui64", 64}},  {31, {{}, "i2", 2}},      {32, {{}, "ui2", 2}},
  };
  const auto found = by_code.find(Open(file_.types[index]).code);
  return found != by_code.end() ? found->second : NumberType{{}, "of a float below 16 bits", 0};
}

NumberType TypeTable::StorageOf(int64_t index) const {
  const std::optional<TensorType> tensor = AsTensor(Open(file_.types[index]));
  Require(tensor.has_value(), "a constant is no tensor");
  OpenType element = Open(file_.types[tensor->element]);
  if (IsQuantized(element)) return ReadHead(element.rest, *this).storage;
  return NumberAt(element.code == kComplex ? element.rest.Number() : tensor->element);
}

bool TypeTable::IsNone(int64_t index) const { return Open(file_.types[index]).code == kNone; }

ArrayType TypeTable::Element(int64_t index) {
  OpenType type = Open(file_.types[index]);
  const auto plain = [](const NumberType& number) {
    return ArrayType{.dtype = number.dtype,
                     .unsupported_dtype = std::string(number.dtype ? "" : number.name)};
  };
  if (IsQuantized(type)) {
    const auto [storage, expressed] = ReadHead(type.rest, *this);
    if (!storage.dtype || expressed.dtype != DType::kF32) {
      return {.unsupported_dtype = Cat(expressed.name, " quantized to ", storage.name)};
    }
    const auto grid = std::make_shared<const Grid>(ReadGrid(type, *storage.dtype));
    work_ += grid->scales.size();
    return {.dtype = DType::kF32, .grid = grid};
  }
  if (type.code != kComplex) return plain(NumberAt(index));
  ArrayType array = plain(NumberAt(type.rest.Number()));
  array.is_complex = true;
  return array;
}

ArrayType TypeTable::Array(int64_t index) {
  const OpenType type = Open(file_.types[index]);
  const std::optional<TensorType> tensor = AsTensor(type);
  if (!tensor) return {.unsupported_dtype = type.code == kToken ? "token" : "without a rank"};
  ArrayType array = Element(tensor->element);
  array.sizes = tensor->sizes;
  return array;
}

// NOLINTBEGIN(misc-no-recursion): as deep as tuples nest, which is limited.
Shape TypeTable::Tuple(const Ints& indices, int64_t depth) {
  Require(depth <= limits::kNesting, Code::kOverLimit, "tuples nest deeper than the limit of ",
          limits::kNesting);
  Shape tuple = {.is_tuple = true};
  for (const int64_t index : indices) {
    const List<ArrayType>& leaves = ShapeAt(index, depth + 1).leaves;
    tuple.leaves += leaves;
    tuple.leaves_per_element.push_back(leaves.size());
  }
  return tuple;
}

const Shape& TypeTable::ShapeAt(int64_t index, int64_t depth) {
  std::optional<Shape>& shape = shapes_[index];
  if (!shape) {
    OpenType type = Open(file_.types[index]);
    shape = type.code == kTuple ? Tuple(type.rest.Numbers(), depth) : Shape{{Array(index)}};
  }
  work_ += shape->leaves.size() + shape->leaves_per_element.size();
  Require(work_ <= limits::kNodes, Code::kOverLimit, "its types have more parts than the limit of ",
          limits::kNodes);
  return *shape;
}
// NOLINTEND(misc-no-recursion)

Shape TypeTable::ShapeOfResults(const Ints& indices) {
  return indices.size() == 1 ? ShapeAt(indices[0]) : Tuple(indices, 0);
}

}  // namespace liteconv::xla::stablehlo
