// Named conditions on one use of a builtin. A row cites one to say when a later op version is
// needed, or when a runtime fails.
#pragma once

#include <string>
#include <string_view>

namespace liteconv {

struct KernelUse;

// Conditions are globals, compared by address.
struct Condition {
  // Describes such a use in messages. "$0" stands for the builtin's name.
  std::string_view phrase;
  // Null if one use does not tell, since the answer depends on the ops around it or on a
  // threshold of cost. The substitute rule then makes the test.
  bool (*test)(const KernelUse& use) = nullptr;

  bool HoldsFor(const KernelUse& use) const { return test != nullptr && test(use); }
  std::string Describe(std::string_view builtin) const;
};

namespace when {

extern const Condition kAlways;

// Options.
extern const Condition kAdjoint, kAlignCorners, kBatchDims, kDilated, kFusedActivation, kHalfPixel,
    kKeepsDims, kShrinksAxes;

// Ranks of the first operand.
extern const Condition kAboveRank4, kAboveRank5, kNotRank4;
// Any operand or result has more axes than XNNPACK's tensors can.
extern const Condition kAboveXnnpackRank;

// Shapes.
extern const Condition kBroadcastsAboveRank4, kEmptyOperand, kEmptyBroadcast;
// A convolution whose input has more channels than its weights read.
extern const Condition kGrouped;
// Float arithmetic in which a constant of one element has more axes than the other operand.
extern const Condition kScalarAddsAxes;
// The second operand, a list of axes, has more than one element.
extern const Condition kSeveralAxes;
// TRANSPOSE_CONV has its optional fourth operand.
extern const Condition kTransposedWithBias;

// Types and scales.
extern const Condition kInt16Result, kPerChannelOperand;
// A layer with a float result and weights of another type.
extern const Condition kHybridLayer;
// The second operand has 4 bits, and a scale for each block.
extern const Condition kBlockWeights;
// The product of the operands' scales is at least the result's scale.
extern const Condition kProductScalesUp;

// Operands and results of any builtin.
extern const Condition kNoElements, kOnlyConstants, kInt64Indices, kInt64Result, kToScalar;

// Quantized kernels, in integer_conditions.cc.
extern const Condition kInt8, kInt16, kInt8HalfPixel, kInt16Weights, kPerChannelWeights, kRescaled,
    kLongMean, kLongWindow, kLongUnbiasedProduct, kDriftingStep;

// Elementwise ops on the GPU, in gpu_conditions.cc.
extern const Condition kComputedScalar, kMisplacedConstant, kConstantAddsBatch,
    kIntegerConstantLeft, kSingleConstant, kRepeatedOperand, kBroadcastBranch,
    kConditionOfLowerRank, kSteepSlope, kIrregularSlopes, kMayRaiseNegative;
// Ops along an axis on the GPU.
extern const Condition kVector, kRaggedLastAxis, kAlongRaggedLastAxis, kAlongFirstOfFewAxes,
    kAlongLongAxis, kExclusiveOrReverse, kBelowRank3, kBatchOfRank3, kPadsSingleBatch,
    kSymmetricMode;
// Pads that the GPU merges into the op after them, or fills with another number.
extern const Condition kPadsForAverage, kZerosMayWin, kMergedAndOutput, kFillIsDropped,
    kUnprintableFill, kComputedFill;
// Other neighbours that the GPU gets wrong together.
extern const Condition kOutputBeforeConstant, kShiftedOutputBeforeLayer, kScaledOutputBeforeLayer,
    kSpoiltLanes, kAfterPrelu;
// Indexing and layers on the GPU.
extern const Condition kIndicesNoVector, kComputedBegin, kConstantOperand, kHalfTable,
    kConstantInput, kComputedBias, kComputedWeightsWithBias, kComputedGroups, kComputedMultiplier,
    kDequantizedGroups, kFlattens, kBroadcastBatch, kShiftedCrop;
// The GPU's limits on sizes, in gpu_size_conditions.cc.
extern const Condition kAxisBeyondDispatch, kWeightsBeyondTexture, kDepthwiseBeyondTexture,
    kMatricesBeyondTexture;

// These have no test.
extern const Condition kBranchSizesMayAgree, kGrowingState, kLargeImage, kSquaredTranspose;

}  // namespace when
}  // namespace liteconv
