// The families of rules, one file each. pipeline.cc combines them into passes.
#pragma once

#include "passes/kernels/platform.h"
#include "passes/rule.h"

namespace liteconv {

// Simplifying.
Rules AlgebraRules();
Rules BroadcastRules();
Rules IndexRules();
// With the index rules.
Rules MovementRules();
Rules QuantizationRules();
Rules ReshapeRules();

// Raising what frameworks spell out.
Rules ActivationRules();
Rules PatchRules();
Rules RaiseReductionRules();
Rules RaiseWindowRules();

// Lowering general ops to those that the runtime has.
Rules ContractionRules();
Rules LowerWindowRules();
Rules UnrollRules();
// The concatenation of a plain convolution for each of this one's groups.
Value OneConvPerGroup(const Node& conv);

// Fusing.
Rules AttentionRules();
Rules FusionRules(bool will_quantize);
Rules NarrowingRules();
Rules NormalizationRules();
Rules ReshapeMotionRules();
Rules ShuffleRules();
Rules UnpackingRules();

}  // namespace liteconv
