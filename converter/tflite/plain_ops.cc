#include "converter/tflite/plain_ops.h"

#include "ir/ops/bits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/reduction.h"

namespace liteconv::tflite {

using enum fb::BuiltinOperator;

const List<PlainOp>& PlainOps() {
  static const List<PlainOp> table = {
      {&ops::kAbs, ABS},
      {&ops::kAnd, LOGICAL_AND},
      {&ops::kAtan2, ATAN2},
      {&ops::kBitcast, BITCAST},
      {&ops::kCast, CAST},
      {&ops::kCeil, CEIL},
      {&ops::kCos, COS},
      {&ops::kDynamicUpdateSlice, DYNAMIC_UPDATE_SLICE},
      {&ops::kElu, ELU},
      {&ops::kEqual, EQUAL},
      {&ops::kExp, EXP},
      {&ops::kFloor, FLOOR},
      {&ops::kFloorDiv, FLOOR_DIV},
      {&ops::kFloorMod, FLOOR_MOD},
      {&ops::kGatherNd, GATHER_ND},
      {&ops::kHardSwish, HARD_SWISH},
      {&ops::kLess, LESS},
      {&ops::kLessEqual, LESS_EQUAL},
      {&ops::kLog, LOG},
      {&ops::kLogistic, LOGISTIC},
      {&ops::kMax, MAXIMUM},
      {&ops::kMin, MINIMUM},
      {&ops::kNeg, NEG},
      {&ops::kNot, LOGICAL_NOT},
      {&ops::kNotEqual, NOT_EQUAL},
      {&ops::kOr, LOGICAL_OR},
      {&ops::kPow, POW},
      {&ops::kPrelu, PRELU},
      {&ops::kRound, ROUND},
      {&ops::kRsqrt, RSQRT},
      {&ops::kSelect, SELECT_V2},
      {&ops::kShiftRight, RIGHT_SHIFT},
      {&ops::kSign, SIGN},
      {&ops::kSin, SIN},
      {&ops::kSqrt, SQRT},
      {&ops::kSquaredDifference, SQUARED_DIFFERENCE},
      {&ops::kTanh, TANH},
      {&ops::kXor, BITWISE_XOR},
  };
  return table;
}

const List<PlainOp>& ReductionOps() {
  static const List<PlainOp> table = {
      {&ops::kAll, REDUCE_ALL},   {&ops::kAny, REDUCE_ANY},       {&ops::kMean, MEAN},
      {&ops::kProd, REDUCE_PROD}, {&ops::kReduceMax, REDUCE_MAX}, {&ops::kReduceMin, REDUCE_MIN},
      {&ops::kSum, SUM},
  };
  return table;
}

}  // namespace liteconv::tflite
