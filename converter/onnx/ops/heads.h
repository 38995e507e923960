// What the attention ops share. Heads are laid out as [batch, heads, length, size].
#pragma once

#include "ir/graph.h"

namespace liteconv::onnx {

// From [batch, length, heads * size] to [batch, length, heads, size].
Value SplitHeads(Value x, int64_t heads);
// From the layout of heads to [batch, length, heads * size].
Value JoinHeads(Value x);
// Query heads that share a key head become more rows of one product.
Value GroupedProduct(Value lhs, Value rhs, bool transpose_rhs);
// Turns the first elements of the last of four axes in pairs: neighbours, or else one from each
// half. `cos` and `sin` have an element for each pair.
Value Rotated(Value x, Value cos, Value sin, bool is_interleaved);

}  // namespace liteconv::onnx
