#include "ir/ops/movement.h"

#include "absl/container/flat_hash_set.h"
#include "converter/tflite/select/select.h"
#include "ir/ops/blocks.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/stored.h"
#include "ir/types/axes.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"

namespace liteconv::tflite {
namespace {

Kernel SelectReshape(const Node& reshape, const Platform& platform) {
  const KernelSpec& spec = *KernelFor(reshape);
  if (CodeOf(spec) == Builtin::SQUEEZE) {
    // Without a second operand, RESHAPE takes its shape from its options.
    if (!Offers(platform, spec)) {
      return MakeKernel(Builtin::RESHAPE, reshape.operands(), reshape.result(),
                        fb::ReshapeOptionsT());
    }
    // Old releases do not load a SQUEEZE that names no axes.
    return MakeKernel(
        Builtin::SQUEEZE, reshape.operands(), reshape.result(),
        fb::SqueezeOptionsT{.squeeze_dims = Range(reshape.operand(0).rank()).Map(Narrow)});
  }
  Dims shape = reshape.shape();
  const Dims dynamic = shape.Filter([](Dim dim) { return !dim.is_static(); });
  if (dynamic.size() == 1 && !shape.Contains(0)) shape[shape.IndexOf(dynamic[0])] = -1;
  return MakeKernel(Builtin::RESHAPE, {reshape.operand(0), IndexVector(reshape, shape)},
                    reshape.result());
}

// `part` without its unit `axis`, which is how PACK takes it. No value if that needs a new reshape.
Value Unstacked(Value part, int64_t axis) {
  const Dims shape = part.shape().Removing(axis);
  if (part.dim(axis) != 1) return {};
  if (part.constant() != nullptr) return Reshape(part, shape);
  const Node* reshape = part.DefinedBy(ops::kReshape);
  return reshape != nullptr && reshape->operand(0).shape() == shape ? reshape->operand(0) : Value();
}

Kernel SelectConcat(const Node& concat, const Platform& platform) {
  const int64_t axis = concat[kAxis];
  const Values packed = concat.operands().Map([&](Value part) { return Unstacked(part, axis); });
  const bool repeats = absl::flat_hash_set<Value>(packed.begin(), packed.end()).size() <
                       static_cast<size_t>(packed.size());
  const bool is_avoided =
      SelectionAvoids(platform, SpecOf(Builtin::PACK), {.around = {.repeats_operand = repeats}});
  if (!packed.Contains(Value()) && !is_avoided &&
      Covers(Builtin::PACK, concat.result(), platform)) {
    return MakeKernel(
        Builtin::PACK, packed, concat.result(),
        fb::PackOptionsT{.values_count = Narrow(packed.size()), .axis = Narrow(axis)});
  }
  return MakeKernel(Builtin::CONCATENATION, concat.operands(), concat.result(),
                    fb::ConcatenationOptionsT{.axis = Narrow(axis)});
}

// The amounts as a matrix with a row per axis.
Value Paddings(const Node& node) {
  Dims pairs;
  for (int64_t i = 0; i < node[kLow].size(); ++i)
    pairs = pairs + Dims{node[kLow][i], node[kHigh][i]};
  return Reshape(IndexVector(node, pairs), {node[kLow].size(), 2});
}

std::optional<Kernel> SelectBlockMove(const Node& node) {
  const Value result = node.result();
  if (node.Is(ops::kSpaceToBatch) || node.Is(ops::kBatchToSpace)) {
    return MakeKernel(
        node.Is(ops::kSpaceToBatch) ? Builtin::SPACE_TO_BATCH_ND : Builtin::BATCH_TO_SPACE_ND,
        {node.operand(0), IndexVector(node, node[kBlocks]), Paddings(node)}, result);
  }
  if (node.Is(ops::kSpaceToDepth)) {
    return MakeKernel(Builtin::SPACE_TO_DEPTH, node.operands(), result,
                      fb::SpaceToDepthOptionsT{.block_size = Narrow(node[kBlock])});
  }
  if (!node.Is(ops::kDepthToSpace)) return std::nullopt;
  return MakeKernel(Builtin::DEPTH_TO_SPACE, node.operands(), result,
                    fb::DepthToSpaceOptionsT{.block_size = Narrow(node[kBlock])});
}

}  // namespace

std::optional<Kernel> SelectMovement(const Node& node, const Platform& platform) {
  const Value result = node.result();
  const auto with = [&](Builtin code, const auto& numbers) {
    return MakeKernel(code, node.operands() + Values{IndexVector(node, numbers)}, result);
  };
  if (node.Is(ops::kReshape)) return SelectReshape(node, platform);
  if (node.Is(ops::kConcat)) return SelectConcat(node, platform);
  if (node.Is(ops::kTranspose)) return with(Builtin::TRANSPOSE, node[kPerm]);
  if (node.Is(ops::kTile)) return with(Builtin::TILE, node[kRepeats]);
  if (node.Is(ops::kReverse)) return with(Builtin::REVERSE_V2, node[kAxes]);
  if (node.Is(ops::kDynamicSlice)) return with(Builtin::SLICE, node.shape());
  if (node.Is(ops::kPad)) {
    const Values inputs = {node.operand(0), Paddings(node)};
    return CodeOf(*KernelFor(node)) == Builtin::PAD
               ? MakeKernel(Builtin::PAD, inputs, result)
               : MakeKernel(Builtin::PADV2, inputs + Values{node.operand(1)}, result);
  }
  if (node.Is(ops::kMirrorPad)) {
    const auto mode = node[kSymmetric] ? fb::MirrorPadMode::SYMMETRIC : fb::MirrorPadMode::REFLECT;
    return MakeKernel(Builtin::MIRROR_PAD, {node.operand(0), Paddings(node)}, result,
                      fb::MirrorPadOptionsT{.mode = mode});
  }
  if (IsRowLookup(node)) {
    Require(node.operand(1).rank() == 1 && node.operand(1).dtype() == DType::kI32,
            "the rows of a quantized table are picked by a vector of i32");
    return MakeKernel(Builtin::EMBEDDING_LOOKUP, node.operands().Pick({1, 0}), result);
  }
  if (node.Is(ops::kGather)) {
    return MakeKernel(
        Builtin::GATHER, node.operands(), result,
        fb::GatherOptionsT{.axis = Narrow(node[kAxis]), .batch_dims = Narrow(node[kBatchDims])});
  }
  if (node.Is(ops::kScatterNd)) {
    return MakeKernel(Builtin::SCATTER_ND,
                      {node.operand(1), node.operand(0), IndexVector(node, node.shape())}, result);
  }
  return SelectBlockMove(node);
}

}  // namespace liteconv::tflite
