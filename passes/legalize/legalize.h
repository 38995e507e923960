// Meeting the limits of the runtime's kernels. After these rules the writer has a kernel for every
// node.
#pragma once

#include "passes/kernels/platform.h"
#include "passes/rule.h"

namespace liteconv {

// Windows too large for the fast depthwise kernels.
Rules DepthwiseRules();
// Layers whose operands may have no elements.
Rules EmptyRules();
// Ops that have no kernel.
Rules ExpansionRules();
// Loops and branches that the runtime would take for something else.
Rules LoopRules();
// Large mirror pads, whose kernel is slow.
Rules MirrorPadRules(const Platform& platform);
// Padding other than SAME and VALID.
Rules PaddingRules();
// More axes than a kernel takes.
Rules RankRules(const Platform& platform);
// What a target or an older runtime lacks.
Rules SubstituteRules(const Platform& platform);
// Functions whose plain form or kernel fails at the ends of their range.
Rules TailRules(const Platform& platform, bool will_quantize);
// Element types that a kernel lacks.
Rules TypeRules();
// Clamps to [0, 1], which XNNPACK lacks.
Rules UnitClampRules();

// The rule that avoids a gap. It applies to the ops whose rows in the kernel table name it.
Rule GapRule(std::string_view name, Rewrite (*apply)(const Node&));

// A dense layer whose input is flattened to a matrix, and whose result is shaped back.
Rewrite DenseOnMatrix(const Node& dense);
// A transposed convolution that computes its whole result, which is then cropped or padded.
Value CropSeparately(const Node& conv);
// The results of the loop, in which each state has as many more leading axes as `added` says.
Values WithLeadingAxesOnStates(const Node& loop, const Ints& added);
// A mirror pad and a dynamic slice as a gather along each axis that they change.
Value MirrorByPositions(const Node& pad);
Value SliceByPositions(const Node& slice);

}  // namespace liteconv
