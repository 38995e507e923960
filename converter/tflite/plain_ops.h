// The ops that are one builtin with the same operands.
#pragma once

#include "converter/tflite/kernel.h"

namespace liteconv::tflite {

struct PlainOp {
  const Op* op;
  Builtin code;
};

// Those without options.
const List<PlainOp>& PlainOps();
// Those that take their axes as a second operand.
const List<PlainOp>& ReductionOps();

}  // namespace liteconv::tflite
