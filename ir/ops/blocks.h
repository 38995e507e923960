// Ops that move spatial blocks of a channels-last tensor into its batch or depth, and back.
#pragma once

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<int64_t> kBlock{"block"};
inline constexpr Key<Ints> kBlocks{"blocks"};

namespace ops {
// `low` and `high` pad or crop the spatial axes, of which there are as many as `blocks`.
extern const Op kSpaceToBatch, kBatchToSpace;
// The depth is ordered by block row, block column and channel.
extern const Op kSpaceToDepth, kDepthToSpace;
}  // namespace ops

// What one of these ops does, as pad, reshape, transpose and slice.
Value SpellOutBlockMove(const Op& op, Value x, const Attrs& attrs);

}  // namespace liteconv
