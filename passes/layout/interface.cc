// --channels-last. What is channels-first follows from the ops that work on it, never from sizes.
#include "absl/container/flat_hash_set.h"
#include "ir/ops/blocks.h"
#include "ir/ops/convolution.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "ir/state.h"
#include "ir/types/axes.h"
#include "passes/layout/layout.h"
#include "passes/layout/permute.h"
#include "passes/layout/regions.h"

namespace liteconv {
namespace {

// Whether `node` works on space in every axis after the second.
bool SlidesChannelsFirst(const Node& node) {
  const int64_t rank = node.type().rank();
  if (node.Is(ops::kAvgPool) || node.Is(ops::kMaxPool)) {
    const Window window = PoolWindow(node);
    return rank > 2 && window[1].is_trivial() && !window.back().is_trivial();
  }
  if (!node.Is(ops::kResizeLinear) && !node.Is(ops::kResizeNearest)) return false;
  const Value x = node.operand(0);
  return rank > 2 && x.dim(1) == node.shape()[1] && x.dim(-1) != node.shape().back();
}

bool IsImageOp(const Node& node) {
  return node.Is(ops::kConv) || node.Is(ops::kConvTranspose) || node.Is(ops::kDepthToSpace) ||
         node.Is(ops::kSpaceToDepth);
}

bool IsTransposedForImageOp(Value value) {
  const auto transposes = [&](const Node& node, Ints (*perm)(int64_t)) {
    return value.rank() > 2 && node.Is(ops::kTranspose) && node[kPerm] == perm(value.rank());
  };
  const auto reads_image = [](Use use) {
    // Negative padding is a slice between the transpose and the convolution.
    if (use.user->Is(ops::kSlice) && use.user->result().HasOneUse())
      use = use.user->result().uses()[0];
    return use.operand == 0 && IsImageOp(*use.user);
  };
  return (transposes(value.node(), ToChannelsFirst) && IsImageOp(value.node().operand(0).node())) ||
         value.uses().Any([&](Use use) {
           return transposes(*use.user, ToChannelsLast) &&
                  use.user->result().uses().Any(reads_image);
         });
}

}  // namespace

void MakeInterfaceChannelsLast(Graph& graph) {
  graph.EraseUnused();
  absl::flat_hash_set<Value> channels_first;
  for (const Region& region : FindRegions(graph, IsPermutable)) {
    const Values values = region.values.Filter([&](Value v) { return v.rank() == region.rank; });
    if (values.Any(IsTransposedForImageOp) ||
        region.nodes.Any([](const Node* node) { return SlidesChannelsFirst(*node); })) {
      channels_first.insert(values.begin(), values.end());
    }
  }
  const auto is_channels_first = [&](Value value) {
    return channels_first.contains(value) || IsTransposedForImageOp(value);
  };
  const List<Node*> inputs =
      DataPorts(graph.inputs()).Filter([&](Node* n) { return is_channels_first(n->result()); });
  const List<Node*> outputs =
      DataPorts(graph.outputs()).Filter([&](Node* n) { return is_channels_first(n->operand(0)); });

  for (Node* output : outputs) {
    graph.set_origin(output->name());
    graph.SetOperand(*output, 0, ChannelsLast(output->operand(0)));
  }
  for (Node* input : inputs) {
    graph.set_origin(input->name());
    const Type old = input->type();
    // The users wait on a stand-in while the input changes its type.
    const Value stand_in = Filled(graph, old, 0);
    graph.ReplaceUses(input->result(), stand_in);
    graph.Retype(*input, {old.dtype, old.shape.Pick(ToChannelsLast(old.rank()))});
    graph.ReplaceUses(stand_in, ChannelsFirst(input->result()));
  }
}

}  // namespace liteconv
