// ONNX Runtime's own attention ops, as its CPU computes them.
#include <cfloat>
#include <cmath>

#include "converter/onnx/ops/heads.h"
#include "converter/onnx/ops/op_table.h"
#include "ir/builders/slices.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

Value ByHead(Value x, int64_t heads) { return Transpose(SplitHeads(x, heads), {0, 2, 1, 3}); }

// Counts along one axis of the scores.
Value PositionsAlong(Value like, Dim length, int64_t axis) {
  return Iota(like.graph(), DType::kI32, length, axis, 4);
}

Value PerSequence(Value vector) { return AlongAxis(Flatten(Cast(vector, DType::kI32)), 0, 4); }

// Added to a score, it leaves a weight of zero. A sum with another mask does not overflow.
Value Hiding(Value is_seen, Value scores) {
  const double lowest = scores.dtype() == DType::kF16 ? Lowest(DType::kF16) : -FLT_MAX;
  return Select(is_seen, Scalar(scores, 0), Scalar(scores, lowest / 2));
}

Value ScoresOf(Operation& op, Value query, Value key) {
  const double scale = op.Float("scale", 0);
  return GroupedProduct(query * (scale == 0 ? 1 / std::sqrt(query.dim(3).size()) : scale), key,
                        true);
}

void RequireNoOperandsFrom(const Operation& op, int64_t first) {
  for (int64_t i = first; i < op.data().size(); ++i) {
    Require(!op.Optional(i), "its input ", i, " is not supported");
  }
}

// From lengths, from ends and then starts, or from flags for each key or for each query and key.
Value UnpaddedKeys(Value mask, Value scores) {
  if (mask.rank() > 1) {
    Require(mask.rank() <= 3, "its mask has rank ", mask.rank());
    return Less(Scalar(mask, 0), Unsqueeze(mask, mask.rank() == 2 ? Ints{1, 2} : Ints{1}));
  }
  const Dim batch = scores.dim(0);
  const Value key = PositionsAlong(scores, scores.dim(3), 3);
  if (mask.dim(0) == batch) return Less(key, PerSequence(mask));
  Require(mask.dim(0) == batch * 2 || !mask.dim(0).is_static() || !batch.is_static(),
          "its mask has neither one nor two numbers for each sequence");
  if (mask.dim(0) != batch * 2) return Less(key, PerSequence(Reshape(mask, {batch})));
  const Values ends = Split(mask, 0, {batch, batch});
  return And(Less(key, PerSequence(ends[0])), LessEqual(PerSequence(ends[1]), key));
}

// The last keys are those of the queries. `mask` and `bias` may be absent.
Value Attended(Operation& op, const Values& heads, Value mask, Value bias, Dim past) {
  Value scores = ScoresOf(op, heads[0], heads[1]);
  const Value filter = Scalar(scores, op.Float("mask_filter_value", -10000));
  Value added = mask ? Select(UnpaddedKeys(mask, scores), Scalar(scores, 0), filter) : Value();
  if (op.Flag("unidirectional") && scores.dim(2) != 1) {
    const Value query =
        PositionsAlong(scores, scores.dim(2), 2) + DimScalar(op.graph(), DType::kI32, past);
    // One query sees all keys, however few are past.
    const Value last =
        DimScalar(op.graph(), DType::kI32, scores.dim(3) * Max(2 - scores.dim(2), 0));
    const Value causal =
        Hiding(LessEqual(PositionsAlong(scores, scores.dim(3), 3), query + last), scores);
    added = added ? added + causal : causal;
  }
  if (bias) added = added ? added + bias : bias;
  if (added) scores = scores + added;
  return JoinHeads(GroupedProduct(Softmax(scores, 3), heads[2], false));
}

Values PackedAttention(Operation& op) {
  RequireNoOperandsFrom(op, 6);
  Require(!op.Flag("do_rotary") && !op.Flag("past_present_share_buffer"),
          "it has do_rotary or past_present_share_buffer");
  const Value product = MatMul(op[0], op[1]);
  const Value all = op.Optional(2) ? product + op[2] : product;
  const Ints widths = op.IntList("qkv_hidden_sizes");
  const int64_t count = op.Int("num_heads");
  Values heads = (widths.empty() ? SplitEvenly(all, 2, 3) : Split(all, 2, ToDims(widths)))
                     .Map([&](Value part) { return ByHead(part, count); });
  const Value past = op.Optional(4);
  for (int64_t i = 1; past && i <= 2; ++i)
    heads[i] = Concat({Unstack(past, 0, 2)[i - 1], heads[i]}, 2);
  const Value y = Attended(op, heads, op.Optional(3), op.Optional(5), past ? past.dim(3) : 0);
  return {y, op.output_count() > 1 ? Stack(heads.Sub(1), 0) : Value()};
}

// Keys and values that are split into heads already, as those of cross-attention are, take no bias.
Values MultiHeadAttention(Operation& op) {
  RequireNoOperandsFrom(op, 8);
  Require(op[0].rank() == 3 && op[1].rank() <= 4, "its queries, keys and values are packed");
  const int64_t count = op.Int("num_heads");
  Values heads;
  Dim first = 0;
  for (const int64_t i : Range(3)) {
    const Value x = op[i];
    if (x.rank() == 4) {
      heads.push_back(x);
      continue;
    }
    heads.push_back(ByHead(op.Optional(3) ? x + SliceAxis(op[3], 0, first, x.dim(2)) : x, count));
    first = first + x.dim(2);
  }
  const Value past = op.Optional(6);
  for (int64_t i = 1; past && i <= 2; ++i) heads[i] = Concat({op[5 + i], heads[i]}, 2);
  return {Attended(op, heads, op.Optional(4), op.Optional(5), past ? past.dim(2) : 0), heads[1],
          heads[2]};
}

// `positions` is [batch, length], and `x` has its heads along `head_axis`.
Value RotatedAt(Value x, int64_t head_axis, Value positions, const Values& tables,
                bool is_interleaved) {
  const Values rows =
      tables.Map([&](Value table) { return Unsqueeze(Gather(table, positions, 0), {head_axis}); });
  return Rotated(x, rows[0], rows[1], is_interleaved);
}

Value FusedRotaryEmbedding(Operation& op) {
  Require(op.Float("scale", 1) == 1 && !op.Flag("is_packed_batching"),
          "it has a scale or packed batches");
  const int64_t given = op.Int("num_heads", 0);
  const Dim half =
      op.Int("rotary_embedding_dim", 0) == 0 ? op[2].dim(1) : op.Int("rotary_embedding_dim") / 2;
  const bool is_split = op[0].rank() == 4;
  const Value x =
      is_split ? op[0]
               : SplitHeads(op[0], given > 0 ? given : FloorDiv(op[0].dim(2), half * 2).size());
  Value positions = op[1];
  // A single number is the position of the first token.
  if (positions.rank() < 2) {
    positions =
        Reshape(positions, {}) + Iota(op.graph(), positions.dtype(), x.dim(is_split ? 2 : 1), 1, 2);
  }
  const Values tables = {SliceAxis(op[2], 1, 0, half), SliceAxis(op[3], 1, 0, half)};
  return Reshape(RotatedAt(x, is_split ? 1 : 2, positions, tables, op.Flag("interleaved")),
                 op[0].shape());
}

// A cache of `length` positions that has `added` from `start` on, which is one number for each
// sequence. The past may be as long already, or have to grow.
Value WithAdded(Value past, Value added, Value start, Dim length) {
  const Value whole = Pad(past, Dims(4, 0), {0, 0, length - past.dim(2), 0});
  if (added.dim(0) == 1) return DynamicUpdateSlice(whole, added, Pad(Flatten(start), {2}, {1}));
  const auto scalar = [&](Dim size) { return DimScalar(past.graph(), DType::kI32, size); };
  const Value place = Iota(past.graph(), DType::kI32, length, 1, 2);
  const Value step = place - Reshape(start, {added.dim(0), 1});
  const Value is_new = And(LessEqual(scalar(0), step), Less(step, scalar(added.dim(2))));
  return Gather(Concat({whole, added}, 2), Select(is_new, step + scalar(length), place), 2, 1);
}

Values GroupQueryAttention(Operation& op) {
  RequireNoOperandsFrom(op, 12);
  const int64_t count = op.Int("num_heads");
  const int64_t groups = op.Int("kv_num_heads");
  Require(count > 0 && groups > 0 && count <= INT32_MAX && count % groups == 0,
          "its heads do not fall into equal groups");
  Values heads = op.Optional(1)
                     ? Values{ByHead(op[0], count), ByHead(op[1], groups), ByHead(op[2], groups)}
                     : Split(ByHead(op[0], count + 2 * groups), 1, {count, groups, groups});
  const auto scalar = [&](Dim size) { return DimScalar(op.graph(), DType::kI32, size); };
  const Dim length = heads[0].dim(2);
  const Value last = PerSequence(op[5]);
  // A first prompt may be padded at its end, and still starts at 0.
  const Value start = Max(last - scalar(length - 1), scalar(0));
  const Value query = start + PositionsAlong(last, length, 2);
  const bool is_interleaved = op.Flag("rotary_interleaved");
  for (int64_t i = 0; op.Flag("do_rotary") && i < 2; ++i) {
    const Value positions = op.Optional(9) ? op[9] : Squeeze(query, {1, 3});
    heads[i] = RotatedAt(heads[i], 1, positions, {op[7], op[8]}, is_interleaved);
  }
  if (op.Optional(3)) {
    const Dim total = Max(AsSizes(Flatten(op[6]))[0], op[3].dim(2));
    for (const int64_t i : {1, 2}) heads[i] = WithAdded(op[2 + i], heads[i], start, total);
  }

  Value scores = ScoresOf(op, heads[0], heads[1]);
  if (const double cap = op.Float("softcap", 0); cap > 0) scores = Tanh(scores / cap) * cap;
  const Dim keys = scores.dim(3);
  if (const Value bias = op.Optional(10)) {
    scores = scores + Pad(bias, Dims(4, 0), {0, 0, 0, keys - bias.dim(3)});
  }
  const Value behind = query - PositionsAlong(last, keys, 3);
  Value is_seen = LessEqual(scalar(0), behind);
  if (const int64_t window = op.Int("local_window_size", -1); window >= 0) {
    is_seen = And(is_seen, Less(behind, scalar(std::min<int64_t>(window, INT32_MAX))));
  }
  scores = scores + Hiding(is_seen, scores);
  // A sink is one more score, which has no value.
  if (op.Int("smooth_softmax", 0) == 1 || op.Optional(11)) {
    const Value sink = op.Optional(11) ? AlongAxis(op[11], 1, 4) : Scalar(scores, 0);
    scores = Concat({scores, Broadcast(sink, scores.shape().With(3, 1))}, 3);
  }
  const Value weights = SliceAxis(Softmax(scores, 3), 3, 0, keys);
  return {JoinHeads(GroupedProduct(weights, heads[2], false)), heads[1], heads[2]};
}

}  // namespace

List<OpRow> FusedAttentionOps() {
  return {
      {"com.microsoft.Attention", PackedAttention, "no rotary code or shared buffer"},
      {"com.microsoft.GroupQueryAttention", GroupQueryAttention, "float caches"},
      {"com.microsoft.MultiHeadAttention", MultiHeadAttention,
       "separate queries, keys and values; no shared buffer"},
      {"com.microsoft.RotaryEmbedding", FusedRotaryEmbedding},
  };
}

}  // namespace liteconv::onnx
