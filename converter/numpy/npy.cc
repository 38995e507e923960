#include "converter/numpy/npy.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ir/base/limits.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kDamaged = "its header is damaged; save it again with numpy";

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<TypeCode, 12> kTypeCodes = {{
    {"b1", DType::kBool},
    {"i1", DType::kI8},
    {"u1", DType::kU8},
    {"i2", DType::kI16},
    {"u2", DType::kU16},
    {"i4", DType::kI32},
    {"u4", DType::kU32},
    {"i8", DType::kI64},
    {"u8", DType::kI64},
    {"f2", DType::kF16},
    {"f4", DType::kF32},
    {"f8", DType::kF64},
}};

// The header is a Python dict with three keys. This gives what follows `key` and its colon.
std::string_view After(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of("'\": ", header.find(key) + key.size());
  Require(header.find(key) != std::string_view::npos && start != std::string_view::npos, kDamaged);
  return header.substr(start);
}

// `descr` is a byte order, a kind and a width, as in "<f4".
DType ParseType(std::string_view descr) {
  Require(descr.size() >= 2, kDamaged);
  for (const TypeCode& type : kTypeCodes) {
    if (descr.substr(1) == type.code) return type.dtype;
  }
  Require(descr[0] != '[', "it is a structured array; save each field as an array of its own");
  Require(descr[1] != 'O',
          "it holds pickled Python objects, which liteconv never loads; save an array of numbers, "
          "such as np.stack(samples)");
  Require(descr[1] != 'U' && descr[1] != 'S', "it holds strings; save an array of numbers");
  Refuse("its element type ", Quote(descr), " is not supported; save it as float32 or integers");
}

Ints ParseShape(std::string_view text) {
  const size_t end = text.find(')');
  Require(text.starts_with('(') && end != std::string_view::npos, kDamaged);
  Ints sizes;
  // Python 2 puts an L after a long integer.
  for (const absl::string_view word : absl::StrSplit(absl::string_view(text.data() + 1, end - 1),
                                                     absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    int64_t size = 0;
    Require(absl::SimpleAtoi(word, &size) && size >= 0 && sizes.size() < limits::kRank, kDamaged);
    sizes.push_back(size);
  }
  return sizes;
}

Bytes SwapBytes(const Bytes& data, int64_t width) {
  std::string swapped(data.text());
  for (auto at = swapped.begin(); at != swapped.end(); at += width) std::reverse(at, at + width);
  return Bytes::Own(std::move(swapped));
}

Tensor ParseArray(std::string_view header, const Bytes& rest) {
  const std::string_view typed = After(header, "descr");
  const std::string_view descr = typed.substr(0, typed.find_first_of("'\""));
  const DType dtype = ParseType(descr);
  const Ints sizes = ParseShape(After(header, "shape"));
  const int64_t needed = ElementCount(sizes) * ByteWidth(dtype);
  Require(needed <= rest.size(), "it is cut short: ", dtype, sizes, " needs ", needed,
          " bytes, but there are ", rest.size(), "; save or copy it again");
  Bytes data = rest.Sub(0, needed);
  if (descr[0] == '>') data = SwapBytes(data, ByteWidth(dtype));
  if (descr.ends_with("u8")) {
    Require(Tensor(dtype, sizes, data).values<int64_t>().All([](int64_t v) { return v >= 0; }),
            "it holds uint64 values that do not fit int64");
  }
  if (!After(header, "fortran_order").starts_with("True")) return {dtype, sizes, data};
  Ints backwards;
  for (int64_t axis = sizes.size() - 1; axis >= 0; --axis) backwards.push_back(axis);
  return Tensor(dtype, sizes.Pick(backwards), data).Transposed(backwards);
}

}  // namespace

bool IsNpy(const Bytes& file) { return file.text().starts_with(kMagic); }

Tensor ParseNpy(const Bytes& file) {
  Require(IsNpy(file), "it is not a NumPy array; save it with np.savez");
  Require(file.size() >= 12, "it is cut short; save or copy it again");
  const int64_t version = std::to_integer<int64_t>(file.data()[kMagic.size()]);
  Require(version >= 1 && version <= 3, "version ", version, " of the .npy format is unknown");
  const DType length_type = version == 1 ? DType::kU16 : DType::kU32;
  const int64_t start = 8 + ByteWidth(length_type);
  const int64_t end =
      start + Tensor(length_type, {}, file.Sub(8, ByteWidth(length_type))).values<int64_t>()[0];
  Require(end <= file.size(), "it is cut short; save or copy it again");
  return ParseArray(file.Sub(start, end - start).text(), file.Sub(end, file.size() - end));
}

std::string ToNpy(const Tensor& tensor) {
  const std::span<const TypeCode> codes = kTypeCodes;
  const auto type = std::ranges::find_if(
      codes, [&](const TypeCode& each) { return each.dtype == tensor.dtype(); });
  Require(type != codes.end(), "NumPy has no type for ", tensor.dtype());
  std::string header = Cat("{'descr': '", ByteWidth(tensor.dtype()) == 1 ? '|' : '<', type->code,
                           "', 'fortran_order': False, 'shape': (", Join(tensor.sizes(), ", "),
                           tensor.rank() == 1 ? "," : "", "), }");
  // The data start at a multiple of 64 bytes; 10 come before the header, and a newline ends it.
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  return Cat(kMagic, '\1', '\0', static_cast<char>(header.size() % 256),
             static_cast<char>(header.size() / 256), header, tensor.bytes().text());
}

}  // namespace liteconv
