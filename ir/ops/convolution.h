// Channels-last convolutions of any number of spatial axes. The operands are the input
// [batch, spatial..., in], the weights [out, window..., in / groups] and the bias [out].
#pragma once

#include "ir/build.h"
#include "ir/ops/window.h"

namespace liteconv {

namespace ops {
// Reads input position `output * stride + tap * dilation - low`.
extern const Op kConv;
// Writes output position `input * stride + tap * dilation - low`. Negative amounts add zeros.
extern const Op kConvTranspose;
}  // namespace ops

// An absent bias is zero. Negative padding crops the input.
Value Conv(Value x, Value weights, Value bias, const Window& window);
Value ConvTranspose(Value x, Value weights, Value bias, const Window& window);

// A convolution tells its groups from its input's channels, so with groups those cannot stay
// dynamic.
Value WithChannels(Value x, int64_t axis, Dim channels);

Window ConvWindow(const Node& conv);
Attrs ConvAttrs(const Window& window);
int64_t Groups(const Node& conv);
// The sizes of the window that `weights` slide.
Ints KernelSizes(Value weights);
// From [in, window..., out / groups], as transposed convolutions are often stored.
Value SwapChannelRoles(Value weights, int64_t groups);
Value ZeroBias(Value weights);

}  // namespace liteconv
