#include "converter/xla/stablehlo/attributes.h"

#include <vector>

#include "ir/base/limits.h"
#include "ir/types/axes.h"

namespace liteconv::xla::stablehlo {
namespace {

constexpr int64_t kOfAnotherDialect = -1;

enum BuiltinCode : uint8_t { kBuiltinDictionary = 1, kBuiltinString = 2, kNamedLocation = 14 };

enum VhloCode : uint8_t {
  kArray = 1,
  kBoolean = 2,
  kDirection = 3,
  kComparisonType = 4,
  kDictionary = 6,
  kFftType = 7,
  kFloat = 8,
  kInteger = 9,
  kString = 14,
  kTensor = 15,
  kType = 17,
};

// Some writers give each bool a byte, and others a bit, lowest first.
Bytes UnpackBools(const Bytes& stored, int64_t count) {
  const std::string_view bytes = stored.text();
  const bool is_packed = stored.size() != count;
  Require(!is_packed || stored.size() == (count + 7) / 8, Code::kDamagedFile,
          "its constant has the wrong number of bytes");
  std::vector<uint8_t> bools(count);
  for (int64_t i = 0; i < count; ++i) {
    bools[i] = (is_packed ? static_cast<uint8_t>(bytes[i / 8]) >> i % 8 : bytes[i]) & 1;
  }
  return Bytes::Own(std::move(bools));
}

// An integer of 2 or 4 bits takes a byte, whose upper bits mean nothing.
Bytes WidenToBytes(const Bytes& stored, const NumberType& type) {
  const int sign = type.dtype == DType::kI8 ? 1 << (type.bits - 1) : 0;
  std::string widened(stored.text());
  for (char& byte : widened)
    byte = static_cast<char>(((byte & ((1 << type.bits) - 1)) ^ sign) - sign);
  return Bytes::Own(std::move(widened));
}

// A constant whose elements are all the same holds only one.
bool IsSplat(const Bytes& stored, const NumberType& type, bool is_complex) {
  if (type.bits != 1) return stored.size() == (type.bits + 7) / 8 * (is_complex ? 2 : 1);
  return stored.text() == "\xff" || stored.text() == std::string_view("\0", 1);
}

}  // namespace

AttributeTable::Opened AttributeTable::Open(int64_t index) const {
  const Entry& entry = file_.attributes[index];
  Cursor cursor(entry.content);
  const bool is_known = entry.is_binary && (entry.dialect == "vhlo" || entry.dialect == "builtin");
  const int64_t code = is_known ? cursor.Number() : kOfAnotherDialect;
  return {entry.dialect == "vhlo", code, cursor};
}

std::string_view AttributeTable::Text(int64_t index) const {
  Opened text = Open(index);
  Require(text.code == (text.is_vhlo ? int{kString} : int{kBuiltinString}),
          "an attribute is no string");
  return file_.strings[text.rest.Number()];
}

Ints AttributeTable::Items(int64_t array) const {
  Opened opened = Open(array);
  Require(opened.is_vhlo && opened.code == kArray, "an attribute is no array");
  return opened.rest.Numbers();
}

std::optional<int64_t> AttributeTable::Find(int64_t dictionary, std::string_view key) {
  Opened opened = Open(dictionary);
  Require(opened.code == (opened.is_vhlo ? int{kDictionary} : int{kBuiltinDictionary}),
          "an attribute is no dictionary");
  for (int64_t left = opened.rest.Count(); left > 0; --left) {
    Require(++work_ <= limits::kNodes, Code::kOverLimit,
            "its ops have more attributes than the limit of ", limits::kNodes);
    const std::string_view name = Text(opened.rest.Number());
    const int64_t value = opened.rest.Number();
    if (name == key) return value;
  }
  return std::nullopt;
}

Literal AttributeTable::LiteralAt(int64_t index) {
  Opened opened = Open(index);
  Require(opened.is_vhlo && opened.code == kTensor, "an attribute is no tensor");
  const int64_t type = opened.rest.Number();
  const NumberType storage = types_.StorageOf(type);
  const Bytes stored = opened.rest.Blob();
  Literal literal = {.type = types_.ShapeAt(type).leaves[0]};
  if (literal.type.grid) literal.type = {.dtype = storage.dtype, .sizes = literal.type.sizes};
  literal.is_splat = IsSplat(stored, storage, literal.type.is_complex);
  const Ints sizes = literal.is_splat ? Ints() : literal.type.sizes;
  literal.read = [stored, storage, sizes] {
    if (storage.bits == 1) return UnpackBools(stored, ElementCount(sizes));
    return storage.bits < 8 ? WidenToBytes(stored, storage) : stored;
  };
  return literal;
}

// A number of up to 8 bits is a byte, and a wider one has its bits in a signed integer.
AttributeValue AttributeTable::NumberFrom(Cursor cursor) const {
  const NumberType type = types_.NumberAt(cursor.Number());
  if (!type.dtype) return "";
  const int64_t bits = type.bits <= 8 ? cursor.Byte() : cursor.Signed();
  const Tensor number(*type.dtype, {},
                      Bytes::Own(std::vector{bits}).Sub(0, ByteWidth(*type.dtype)));
  if (IsFloat(*type.dtype)) return number.values<double>()[0];
  return number.values<int64_t>()[0];
}

// The longest list has two paddings for each axis.
Ints AttributeTable::IntegersAt(int64_t index) {
  const Tensor list = ToTensor(LiteralAt(index));
  Require(!IsFloat(list.dtype()) && list.count() <= 2 * limits::kRank,
          "an attribute is no list of axes or sizes");
  return list.values<int64_t>();
}

std::optional<AttributeValue> AttributeTable::ValueAt(int64_t index) {
  static const List<std::string> directions = {"EQ", "NE", "GE", "GT", "LE", "LT"};
  static const List<std::string> orders = {"", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"};
  Opened opened = Open(index);
  switch (opened.is_vhlo ? opened.code : kOfAnotherDialect) {
    case kBoolean:
    case kFftType:
      return opened.rest.Number();
    case kDirection:
      return directions[opened.rest.Number()];
    case kComparisonType:
      return orders[opened.rest.Number()];
    case kFloat:
    case kInteger:
      return NumberFrom(opened.rest);
    case kString:
      return std::string(Text(index).substr(0, kLongestText));
    case kTensor:
      return IntegersAt(index);
    case kType:
      if (types_.IsNone(opened.rest.Number())) return std::nullopt;
      return "";
    default:
      return "";
  }
}

std::string_view AttributeTable::NameOfLocation(int64_t index) const {
  Opened location = Open(index);
  if (location.is_vhlo || location.code != kNamedLocation) return "";
  return Text(location.rest.Number()).substr(0, kLongestText);
}

}  // namespace liteconv::xla::stablehlo
