// Fourier transforms, and the instructions that make complex numbers or take them apart.
#include "converter/xla/ops/op_table.h"
#include "ir/builders/fourier.h"
#include "ir/ops/elementwise.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

bool IsComplex(const Shape& shape) { return !shape.is_tuple && shape.leaves[0].is_complex; }

Complex Operand(const Operation& op) {
  return IsComplex(op.operand_shape(0)) ? PartsOf(op[0]) : Complex{op[0]};
}

Value Result(const Operation& op, const Complex& z) {
  return IsComplex(op.shape()) ? AsValue(z) : z.real;
}

Value Fft(Operation& op) {
  // In the order in which XLA numbers them: FFT, IFFT, RFFT and IRFFT.
  const List<Transform> transforms = {Transform::kForward, Transform::kInverse, Transform::kToHalf,
                                      Transform::kFromHalf};
  const Ints lengths = op.IntList("fft_length");
  return Result(
      op, Fourier(transforms[op.Int("fft_type")], Operand(op), Range(-lengths.size(), 0), lengths));
}

Value Convert(Operation& op) {
  const DType dtype = op.dtype();
  const Complex z = Operand(op);
  Require(dtype != DType::kBool || !z.imaginary, "complex numbers cannot be converted to pred");
  return Result(op, z.Map([&](Value part) { return Cast(part, dtype); }));
}

}  // namespace

List<OpRow> SignalOps() {
  return {
      {"fft", 1, Fft, kFourierLimits},
      {"complex", 2,
       [](Operation& op) {
         return AsValue({op[0], op[1]});
       },
       kComplexLimits},
      {"real", 1, [](Operation& op) { return Operand(op).real; }},
      {"imag", 1, [](Operation& op) { return Operand(op).Imaginary(); }},
      {"abs", 1, [](Operation& op) { return Magnitude(Operand(op)); }},
      {"convert", 1, Convert},
  };
}

}  // namespace liteconv::xla
