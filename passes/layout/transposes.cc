// Transposes that merge, cancel or vanish into the op beside them.
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"
#include "passes/kernels/table.h"
#include "passes/layout/layout.h"
#include "passes/layout/permute.h"
#include "passes/layout/rearrangement.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// Beyond this rank the kernel needs several transposes for one.
int64_t HighestMergedRank() { return KernelNamed("TRANSPOSE").highest_rank; }

// transpose(transpose(x, p), q) -> transpose(x, p∘q)
Rewrite MergeTransposes(const Node& outer) {
  const Node* inner = outer.operand(0).DefinedBy(ops::kTranspose);
  if (inner == nullptr) return Decline("the operand is not a transpose");
  return Transpose(inner->operand(0), Compose((*inner)[kPerm], outer[kPerm]));
}

Rewrite TransposeAsReshape(const Node& transpose) {
  const Value x = transpose.operand(0);
  if (MovesData(x.shape(), transpose[kPerm])) return Decline("it reorders axes longer than 1");
  return Reshape(x, transpose.shape());
}

// A transpose outweighs the reshapes that one can need around it.
int64_t Weight(const Node& node) { return node.Is(ops::kTranspose) ? 3 : 1; }

// transpose(reshape(transpose(x))) -> reshape(transpose(reshape(x))), or less
Rewrite ShortenRearrangement(const Node& node) {
  if (!node.operand(0).DefinedBy(node.Is(ops::kReshape) ? ops::kTranspose : ops::kReshape)) {
    return Decline("no reshape meets a transpose");
  }
  const Chain chain = TraceBack(node.result());
  if (chain.whole.perm().size() > HighestMergedRank())
    return Decline("one would have too many axes");
  int64_t saved = 0;
  for (const Node* old : chain.nodes) {
    if (old != &node && !old->result().HasOneUse()) break;
    saved += Weight(*old);
  }
  const Value shorter = chain.whole.Apply(chain.source);
  for (Value step = shorter; step != chain.source && !IsWeight(step);
       step = step.node().operand(0)) {
    saved -= Weight(step.node());
    if (step.rank() > HighestMergedRank() && step.DefinedBy(ops::kTranspose)) saved -= 3;
  }
  if (saved <= 0) return Decline("the chain is as short as it can be");
  return shorter;
}

bool SwapsLastTwo(const Node& node) {
  return node.Is(ops::kTranspose) && node.type().rank() >= 2 &&
         node[kPerm] == SwapLastTwo(node.type().rank());
}

// `matrices` with their last two axes swapped, if that undoes the transpose that made them.
// Attention scales its keys between the transpose and the product.
Value Untransposed(Value matrices) {
  const Node* scaling = SoleUseOf(matrices, ops::kMul);
  const bool is_scaled = scaling != nullptr && scaling->operand(1).rank() == 0;
  const Chain chain = TraceBack(is_scaled ? scaling->operand(0) : matrices);
  const auto swapped = chain.whole.ThenTranspose(SwapLastTwo(matrices.rank()));
  if (!chain.whole.moves_data() || !swapped || swapped->moves_data()) return {};
  const Value plain = swapped->Apply(chain.source);
  return is_scaled ? plain * scaling->operand(1) : plain;
}

// batch_matmul(transpose(x), y) -> batch_matmul(x, y, adj_x)
Rewrite TransposeAsAdjoint(const Node& product) {
  for (const int64_t i : {0, 1}) {
    const Node& transpose = product.operand(i).node();
    const Value plain =
        SwapsLastTwo(transpose) ? transpose.operand(0) : Untransposed(product.operand(i));
    if (!plain) continue;
    const Key<bool>& flag = i == 0 ? kAdjointLhs : kAdjointRhs;
    return Rebuild(product, product.operands().With(i, plain), {flag(!product[flag])});
  }
  return Decline("no operand has its last two axes swapped");
}

// transpose(x y) -> transpose(y) transpose(x)
Rewrite TransposeAsSwap(const Node& transpose) {
  const Node* product = SoleUseOf(transpose.operand(0), ops::kBatchMatMul);
  if (product == nullptr || !SwapsLastTwo(transpose)) return Decline("not a transposed product");
  return BatchMatMul(product->operand(1), product->operand(0), !(*product)[kAdjointRhs],
                     !(*product)[kAdjointLhs]);
}

// fully_connected(flatten(transpose(x)), w) -> fully_connected(flatten(x), w reordered)
Rewrite TransposeIntoWeights(const Node& dense) {
  const Value x = dense.operand(0);
  const Value weights = dense.operand(1);
  const Chain chain = TraceBack(x);
  if (!IsWeight(weights) || !chain.whole.moves_data()) {
    return Decline("its input is not transposed, or its weights are not constant");
  }
  // Only the last factors may move, and they have to lie within one row of the input.
  Dims factors = chain.whole.factors();
  Ints perm = chain.whole.perm();
  if (perm[0] != 0) {
    factors = factors.Inserting(0, 1);
    perm = Ints{0} + perm.Map([](int64_t axis) { return axis + 1; });
  }
  const Dim moved = Product(factors.Sub(1));
  if (!moved.is_static() || FloorMod(x.dim(-1), moved) != 0) return Decline("it mixes rows");
  const Value split = ReshapeInferring(weights, factors.Pick(perm).With(0, -1));
  return FullyConnected(Reshape(chain.source, x.shape()),
                        Reshape(Transpose(split, Inverse(perm)), weights.shape()),
                        dense.operand(2));
}

// sum(transpose(x)) -> transpose(sum(x))
Rewrite TransposeIntoReduction(const Node& reduction) {
  const Node* transpose = reduction.operand(0).DefinedBy(ops::kTranspose);
  const auto after = transpose ? PermAfterReduction(reduction, (*transpose)[kPerm]) : std::nullopt;
  if (transpose == nullptr || !after) return Decline("it does not drop axes of a transpose");
  const Value reduced = Build(reduction.op(), transpose->operands(),
                              reduction.attrs().Permuted(Inverse((*transpose)[kPerm])));
  if (MovesData(reduced.shape(), *after) && !transpose->result().HasOneUse()) {
    return Decline("it would add a transpose");
  }
  return Transpose(reduced, *after);
}

// update(transpose(x), u) -> transpose(update(x, transpose(u))), which exporters' transposes around
// the update of a cache then cancel.
Rewrite UpdateBeforeTranspose(const Node& update) {
  const Node* transpose = SoleUseOf(update.operand(0), ops::kTranspose);
  if (transpose == nullptr) return Decline("it does not update a transpose that nothing else uses");
  const Ints back = Inverse((*transpose)[kPerm]);
  const auto turns_back = [&](Use use) { return use.user->Is(ops::kTranspose); };
  constexpr int kMostUpdates = 8;
  Value last = update.result();
  for (int i = 1; i < kMostUpdates && last.uses().size() == 1; ++i) {
    const Use use = *last.uses().begin();
    if (use.user->Is(ops::kDynamicUpdateSlice) && use.operand == 0) last = use.user->result();
  }
  if (!last.uses().Any(turns_back)) return Decline("its result is not transposed again");
  return Transpose(DynamicUpdateSlice(transpose->operand(0), Transpose(update.operand(1), back),
                                      GatherAt(update.operand(2), back, 0)),
                   (*transpose)[kPerm]);
}

}  // namespace

Rules TransposeRules() {
  return {
      {"merge-transposes", {&ops::kTranspose}, MergeTransposes},
      {"update-before-transpose", {&ops::kDynamicUpdateSlice}, UpdateBeforeTranspose},
      {"transpose-as-reshape", {&ops::kTranspose}, TransposeAsReshape},
      {"shorten-rearrangement", {&ops::kTranspose, &ops::kReshape}, ShortenRearrangement},
  };
}

Rules AbsorbTransposeRules() {
  return {
      {"transpose-as-adjoint", {&ops::kBatchMatMul}, TransposeAsAdjoint},
      {"transpose-as-swap", {&ops::kTranspose}, TransposeAsSwap},
      {"transpose-into-weights", {&ops::kFullyConnected}, TransposeIntoWeights},
      {"transpose-into-reduction", Reductions() + List<const Op*>{&ops::kArgMax, &ops::kArgMin},
       TransposeIntoReduction},
  };
}

}  // namespace liteconv
