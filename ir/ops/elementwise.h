// Element-wise ops. Their operands have one element type and broadcast as in NumPy.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<double> kAlpha{"alpha"};
inline constexpr Key<double> kLower{"min"};
inline constexpr Key<double> kUpper{"max"};
inline constexpr Key<bool> kApproximate{"approximate"};

namespace ops {
extern const Op kAbs, kNeg, kSign, kFloor, kCeil;
// Ties go to the even neighbour.
extern const Op kRound;
extern const Op kSqrt, kRsqrt, kExp, kLog, kSin, kCos, kErf, kSoftplus;
extern const Op kClamp, kLeakyRelu, kPrelu, kElu, kLogistic, kTanh, kGelu, kHardSwish;
extern const Op kAdd, kSub, kMul, kPow, kMax, kMin, kSquaredDifference, kAtan2;
// Of integers, `div` rounds towards zero.
extern const Op kDiv, kFloorDiv, kFloorMod;
extern const Op kEqual, kNotEqual, kLess, kLessEqual, kAnd, kOr, kNot;
extern const Op kSelect, kCast;
}  // namespace ops

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator+(Value a, double b);
Value operator-(Value a, double b);
Value operator*(Value a, double b);
Value operator/(Value a, double b);
Value operator-(double a, Value b);
Value operator/(double a, Value b);

inline Value operator-(Value x) { return Build(ops::kNeg, {x}); }
inline Value Abs(Value x) { return Build(ops::kAbs, {x}); }
inline Value Sign(Value x) { return Build(ops::kSign, {x}); }
inline Value Floor(Value x) { return Build(ops::kFloor, {x}); }
inline Value Round(Value x) { return Build(ops::kRound, {x}); }
inline Value Sqrt(Value x) { return Build(ops::kSqrt, {x}); }
inline Value Rsqrt(Value x) { return Build(ops::kRsqrt, {x}); }
inline Value Exp(Value x) { return Build(ops::kExp, {x}); }
inline Value Log(Value x) { return Build(ops::kLog, {x}); }
inline Value Tanh(Value x) { return Build(ops::kTanh, {x}); }
inline Value Logistic(Value x) { return Build(ops::kLogistic, {x}); }
inline Value Not(Value x) { return Build(ops::kNot, {x}); }
inline Value Pow(Value a, Value b) { return Build(ops::kPow, {a, b}); }
inline Value Max(Value a, Value b) { return Build(ops::kMax, {a, b}); }
inline Value Min(Value a, Value b) { return Build(ops::kMin, {a, b}); }
inline Value FloorDiv(Value a, Value b) { return Build(ops::kFloorDiv, {a, b}); }
inline Value FloorMod(Value a, Value b) { return Build(ops::kFloorMod, {a, b}); }
inline Value Equal(Value a, Value b) { return Build(ops::kEqual, {a, b}); }
inline Value NotEqual(Value a, Value b) { return Build(ops::kNotEqual, {a, b}); }
inline Value Less(Value a, Value b) { return Build(ops::kLess, {a, b}); }
inline Value LessEqual(Value a, Value b) { return Build(ops::kLessEqual, {a, b}); }
inline Value Greater(Value a, Value b) { return Less(b, a); }
inline Value GreaterEqual(Value a, Value b) { return LessEqual(b, a); }
inline Value And(Value a, Value b) { return Build(ops::kAnd, {a, b}); }
inline Value Or(Value a, Value b) { return Build(ops::kOr, {a, b}); }

Value Select(Value condition, Value if_true, Value if_false);
Value Cast(Value x, DType dtype);
// Either bound may be infinite.
Value Clamp(Value x, double lower, double upper);
Value Relu(Value x);
Value LeakyRelu(Value x, double alpha);

}  // namespace liteconv
