// Moves that keep each row of the last axis together, such as a vision transformer's rolls and its
// partition into windows. Several in a row become one.
#include "ir/build.h"
#include "ir/ops/contraction.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"
#include "passes/kernels/table.h"
#include "passes/layout/layout.h"
#include "passes/layout/rearrangement.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// Whether the chain moves whole rows of its source, and nothing else reads any part of it.
bool OnlyMovesRows(const Chain& chain) {
  const Rearrangement& move = chain.whole;
  return move.moves_data() && move.perm().back() == move.perm().size() - 1 &&
         chain.source.dim(-1).is_static() &&
         FloorMod(move.factors().back(), chain.source.dim(-1)) == 0 &&
         chain.nodes.All([](const Node* node) { return node->operand(0).HasOneUse(); });
}

// Does to the rows of `x` what the chain does to those of its source, which may be of another
// length.
Value MoveRowsAlike(const Chain& chain, Value x) {
  Dims factors = chain.whole.factors();
  factors.back() = FloorDiv(factors.back(), chain.source.dim(-1)) * x.dim(-1);
  return Transpose(Reshape(x, factors), chain.whole.perm());
}

// transpose(fully_connected(transpose(x))) -> fully_connected(transpose(x))
Rewrite TransposeBeforeDense(const Node& transpose) {
  const Chain after = TraceBack(transpose.result());
  const Node* dense = after.source.DefinedBy(ops::kFullyConnected);
  if (dense == nullptr || !OnlyMovesRows(after) ||
      transpose.shape().back() != dense->shape().back()) {
    return Decline("it does not move the rows of a dense layer");
  }
  const Value x = dense->operand(0);
  const Chain before = TraceBack(x);
  const auto is_private = [](const Node* node) { return node->result().HasOneUse(); };
  if (!before.whole.moves_data() || !before.nodes.All(is_private)) {
    return Decline("the layer's input is not transposed for it alone");
  }
  const Dims shape = transpose.shape().With(transpose.type().rank() - 1, x.dim(-1));
  const Chain both = TraceBack(Reshape(MoveRowsAlike(after, x), shape));
  if (both.source != before.source ||
      both.whole.perm().size() > KernelNamed("TRANSPOSE").highest_rank) {
    return Decline("no one transpose does what both do");
  }
  return Rebuild(*dense, dense->operands().With(0, both.whole.Apply(both.source)));
}

// The value whose rows `concat` puts in another order, by joining slices of it. No value otherwise.
Value RolledValue(const Node& concat) {
  if (!concat.Is(ops::kConcat) || concat[kAxis] == concat.type().rank() - 1) return {};
  const Node* first = concat.operand(0).DefinedBy(ops::kSlice);
  const Value x = first != nullptr ? first->operand(0) : Value();
  const bool is_roll = x && x.shape() == concat.shape() && concat.operands().All([&](Value part) {
    const Node* slice = SoleUseOf(part, ops::kSlice);
    return slice != nullptr && slice->operand(0) == x && slice->attrs().is_static();
  });
  return is_roll ? x : Value();
}

Value RollAlike(const Node& concat, Value x) {
  return Rebuild(concat, concat.operands().Map([&](Value part) {
    return Rebuild(part.node(), {x}, {kShape(part.shape().With(x.rank() - 1, x.dim(-1)))});
  }));
}

// roll(roll(x)) -> gather(x), which copies each row once instead of four times
Rewrite RollsAsGather(const Node& outer) {
  // The kernel copies row by row, and each row's index takes room in the file.
  constexpr int64_t kShortestRow = 64;
  constexpr int64_t kMostRows = 1 << 14;
  const Value between = RolledValue(outer);
  const Value x = between ? RolledValue(between.node()) : Value();
  if (!x || between.uses().size() != outer.operands().size() || !IsStatic(x.shape())) {
    return Decline("it does not roll along two axes of fixed sizes");
  }
  const Dims rows = x.shape().With(x.rank() - 1, 1);
  const Dim count = Product(rows);
  if (x.dim(-1).size() < kShortestRow || count.size() > kMostRows) {
    return Decline("its rows are too short or too many");
  }
  const Value positions = Reshape(Iota(x.graph(), DType::kI32, count), rows);
  const Value sources = Flatten(RollAlike(outer, RollAlike(between.node(), positions)));
  return Reshape(Gather(Reshape(x, {count, x.dim(-1)}), sources, 0), x.shape());
}

// transpose(gather(x, c)) -> gather(x, transpose(c))
Rewrite TransposeIntoIndices(const Node& transpose) {
  const Chain chain = TraceBack(transpose.result());
  const Node* gather = chain.source.DefinedBy(ops::kGather);
  if (gather == nullptr || gather->operand(1).constant() == nullptr || (*gather)[kAxis] != 0 ||
      gather->operand(0).rank() != 2 || !OnlyMovesRows(chain)) {
    return Decline("it does not move rows that are gathered from constant positions");
  }
  const Value indices = gather->operand(1);
  const Value moved = Flatten(MoveRowsAlike(chain, Unsqueeze(indices, {indices.rank()})));
  return Reshape(Gather(gather->operand(0), moved, 0), transpose.shape());
}

}  // namespace

Rules RowMoveRules() {
  return {
      {"transpose-before-dense", {&ops::kTranspose}, TransposeBeforeDense},
      {"rolls-as-gather", {&ops::kConcat}, RollsAsGather},
      {"transpose-into-indices", {&ops::kTranspose}, TransposeIntoIndices},
  };
}

}  // namespace liteconv
