// Ops that rearrange elements in a way that is known before the model runs.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<Ints> kPerm{"perm"};
inline constexpr Key<Dims> kBegin{"begin", AxisRole::kOnePerAxis};
inline constexpr Key<Dims> kRepeats{"repeats", AxisRole::kOnePerAxis};
// Whether a mirror repeats the element at the edge.
inline constexpr Key<bool> kSymmetric{"symmetric"};

namespace ops {
extern const Op kReshape, kTranspose, kReverse, kConcat, kTile, kMirrorPad;
// Keeps the rank.
extern const Op kBroadcast;
// `shape` elements from `begin`, with positive `strides`.
extern const Op kSlice;
// By amounts that are not negative, with its second operand, a scalar.
extern const Op kPad;
}  // namespace ops

Value Reshape(Value x, const Dims& shape);
// One entry of `shape` may be -1, for whatever size is left.
Value ReshapeInferring(Value x, const Dims& shape);
Value Flatten(Value x);
// `axes` count in the result.
Value Unsqueeze(Value x, const Ints& axes);
Value Squeeze(Value x, const Ints& axes);
Value ExtendToRank(Value x, int64_t rank);
// Lays a vector along `axis` of a tensor of rank `rank`, for broadcasting.
Value AlongAxis(Value vector, int64_t axis, int64_t rank);

Value Transpose(Value x, const Ints& perm);
Value ChannelsLast(Value x);
Value ChannelsFirst(Value x);
Value Broadcast(Value x, const Dims& shape);
Value Tile(Value x, const Dims& repeats);
Value Reverse(Value x, const Ints& axes);
Value Concat(const Values& parts, int64_t axis);
Value Stack(const Values& parts, int64_t axis);

Value Slice(Value x, const Dims& begin, const Dims& shape, const Ints& strides);
Value Slice(Value x, const Dims& begin, const Dims& shape);
Value SliceAxis(Value x, int64_t axis, Dim begin, Dim size, int64_t stride = 1);
// Python's x[start:stop:step] along `axis`: the ends may be absent, negative or out of range.
Value SliceAsPython(Value x, int64_t axis, std::optional<Dim> start, std::optional<Dim> stop,
                    int64_t step);
Values Split(Value x, int64_t axis, const Dims& sizes);

// A negative amount crops.
Value Pad(Value x, const Dims& low, const Dims& high, Value fill);
Value Pad(Value x, const Dims& low, const Dims& high);
Value MirrorPad(Value x, const Dims& low, const Dims& high, bool symmetric);
// Puts `gaps[axis]` copies of `fill` after each element along each axis, the last included.
Value Interleave(Value x, const Ints& gaps, Value fill);

}  // namespace liteconv
