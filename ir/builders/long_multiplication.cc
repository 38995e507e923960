#include "ir/builders/long_multiplication.h"

#include <bit>
#include <cmath>
#include <limits>

#include "ir/builders/bitwise.h"
#include "ir/ops/bits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

// How many bits the magnitudes of its elements can have.
int64_t BitsOf(Value x) {
  while (x.node().op().Has(kView) && !x.node().operands().empty()) x = x.node().operand(0);
  const int64_t all = BitWidth(x.dtype());
  if (const Tensor* tensor = x.constant()) {
    double largest = 1;
    for (const double each : tensor->Compact().values<double>())
      largest = std::max(largest, std::abs(each));
    return std::min<int64_t>(all, std::ilogb(largest) + 1);
  }
  const Node* cast = x.DefinedBy(ops::kCast);
  if (cast == nullptr || IsFloat(cast->operand(0).dtype())) return all;
  return std::min(all, BitWidth(cast->operand(0).dtype()));
}

// As floats, lowest first. The highest has the sign.
Values Digits(Value x, int64_t digit_bits, DType word) {
  Values digits;
  int64_t left = BitsOf(x);
  x = Cast(x, word);
  for (; left > digit_bits; left -= digit_bits) {
    digits.push_back(Cast(BitwiseAnd(x, Scalar(x, std::exp2(digit_bits) - 1)), DType::kF32));
    x = ShiftRight(x, Scalar(x, static_cast<double>(digit_bits)));
  }
  return digits + Values{Cast(x, DType::kF32)};
}

}  // namespace

Value MultiplyByDigits(Value lhs, Value rhs, Value addend, Dim terms,
                       const std::function<Value(Value, Value)>& product) {
  const DType dtype = lhs.dtype();
  Require(rhs.dtype() == dtype, "its operands differ in element type");
  const DType word = dtype == DType::kI64 ? dtype : DType::kI32;
  const auto carried = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(terms.size())));
  const int64_t digit_bits = (std::numeric_limits<float>::digits - carried) / 2;
  Require(digit_bits > 0, "it sums too many integers");
  const Values left = Digits(lhs, digit_bits, word);
  const Values right = Digits(rhs, digit_bits, word);
  Value sum = addend && SplatOf(addend) != 0 ? Cast(addend, word) : Value();
  for (int64_t i = 0; i < left.size(); ++i) {
    for (int64_t j = 0; j < right.size() && (i + j) * digit_bits < BitWidth(dtype); ++j) {
      Value part = Cast(product(left[i], right[j]), word);
      if (i + j > 0)
        part = ShiftLeft(part, Scalar(part, static_cast<double>((i + j) * digit_bits)));
      sum = sum ? sum + part : part;
    }
  }
  return Cast(sum, dtype);
}

}  // namespace liteconv
