// Explicit quantization, as ops on plain types: real = scale * (integer - zero_point). The scale
// (f32) and the zero point (i32) are the second and third operands and broadcast like any others,
// so whatever moves an op past a transpose or a reshape moves its channel axis along.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<int64_t> kLowestLevel{"lowest"};
inline constexpr Key<int64_t> kHighestLevel{"highest"};
// Whether a value halfway between two levels rounds up. If not, it goes to the even level.
inline constexpr Key<bool> kTiesUp{"ties_up"};

namespace ops {
extern const Op kQuantize;
// A dequantize of constants is a quantized weight, so it is never folded.
extern const Op kDequantize;
// dequantize(quantize(x))
extern const Op kFakeQuant;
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

// Whether the node is a quantize, dequantize or fake_quant.
bool IsQuantization(const Node& node);
// Whether the value is a dequantize of constants.
bool IsQuantizedConstant(Value value);
// A constant, plain or quantized: transposing, reshaping and scaling it cost nothing at run time.
bool IsWeight(Value value);

// Gives each run of `size` neighbours along the last axis its entry of `parameters`, such as a
// scale. The result is a view, from which BlockParameters() gets them back at once.
Tensor SpreadOverBlocks(const Tensor& parameters, int64_t size);
// The longest runs into which the last axis can be cut so that the elements of each are equal.
int64_t BlockLength(const Tensor& spread);
// The first element of each run of `size`.
Tensor BlockParameters(const Tensor& spread, int64_t size);

// Folds `node` into a quantized constant, if it is a view (such as a transpose) of another one, or
// the fake_quant of a plain constant. No value otherwise.
Value FoldQuantizedConstant(const Node& node);

}  // namespace liteconv
