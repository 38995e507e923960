// Quantization, spelt out: real = scale * (integer - zero_point). The scale (f32) and the zero
// point (i32) are the second and third operands and broadcast like any others, so whatever moves an
// op past a transpose or a reshape moves its channel axis along.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<int64_t> kLowestLevel{"lowest"};
inline constexpr Key<int64_t> kHighestLevel{"highest"};
// Otherwise a tie goes to the even level.
inline constexpr Key<bool> kTiesUp{"ties_up"};

namespace ops {
extern const Op kQuantize;
// Of constants it does not fold: that is a quantized weight.
extern const Op kDequantize;
// dequantize(quantize(x))
extern const Op kFakeQuant;
// The last pass alone makes these two. `stored` is a dequantize whose integers a kernel reads
// directly; `recode` is the identity between two ways to store a value.
extern const Op kStored, kRecode;
}  // namespace ops

// The integers that a value may round to.
struct Levels {
  int64_t lowest, highest;
  bool ties_up = false;
};

Levels LevelsOf(DType dtype);
Levels LevelsOf(const Node& node);

// An absent zero point is zero; one of any integer type is cast.
Value Quantize(Value x, Value scale, Value zero_point, DType dtype, const Levels& levels);
Value Dequantize(Value integers, Value scale, Value zero_point);
Value FakeQuant(Value x, Value scale, Value zero_point, const Levels& levels);

// What one of these nodes computes, in plain arithmetic; for constants, a plain constant.
Value SpellOutQuantization(const Node& node);

bool IsQuantizedConstant(Value value);
// A constant, plain or quantized: transposing, reshaping and scaling it cost nothing at run time.
bool IsWeight(Value value);

// Does to a quantized constant's parts what `node` does to the whole, or makes one of a constant's
// fake_quant. No value if `node` is neither.
Value FoldQuantizedConstant(const Node& node);

}  // namespace liteconv
