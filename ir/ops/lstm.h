// The plain LSTM over a whole sequence, as the runtime's fused kernel computes it.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<bool> kTimeMajor{"time_major"};

namespace ops {

// The operands are x[time, batch, in], or x[batch, time, in] unless `time_major`; the weights
// [4 * units, in] and [4 * units, units] and the bias [4 * units], each with the input, forget,
// cell and output gate in turn; and the first hidden and cell state, [batch, units]. The result is
// every step's hidden state, laid out like x.
extern const Op kLstm;

}  // namespace ops
}  // namespace liteconv
