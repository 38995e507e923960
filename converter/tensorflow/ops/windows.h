// The layouts and windows of the ops that slide over images, and of their gradients.
#pragma once

#include "converter/tensorflow/ops/operation.h"
#include "ir/ops/window.h"

namespace liteconv::tensorflow {

bool IsChannelsFirst(Operation& op);
// The permutation from the op's layout to channels-last.
Ints LayoutOf(Operation& op, int64_t rank);
// Pads a window that has every axis of `input`.
Window Padded(Operation& op, Window window, const Dims& input);
// The spatial window of a convolution whose input, in the op's layout, has the shape `input`.
Window SpatialWindow(Operation& op, Value weights, const Dims& input);
// It has every axis, so the layout makes no difference as long as it is a plain one.
Window PoolingWindow(Operation& op, const Ints& sizes, const Ints& strides, const Dims& input);
// From [window..., in, out].
Value OutputsFirst(Value filter);
// A transposed convolution. The attributes describe the forward one, from this op's result, whose
// sizes are its first operand, to its third operand.
Value InputGradient(Operation& op, Value filter);

// Where each tap of a window over every axis lies, in row-major order.
List<Dims> TapOffsets(const Window& window);
// What the tap at `offset` meets in each window of an input that is already padded.
Value UnderTap(Value padded, const Window& window, const Dims& offset);

}  // namespace liteconv::tensorflow
