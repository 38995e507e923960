// The runtime's three ops on bits. ir/builders/bitwise.h makes the others from them.
#pragma once

#include "ir/build.h"

namespace liteconv {

namespace ops {
// These two are element-wise. A shift repeats the sign, and its amount is clamped to the width.
extern const Op kXor, kShiftRight;
// The same bytes as another `dtype`. A narrower one adds a last axis, and a wider one takes it.
extern const Op kBitcast;
}  // namespace ops

Value Bitcast(Value x, DType dtype);
inline int64_t BitWidth(DType dtype) { return 8 * ByteWidth(dtype); }

}  // namespace liteconv
