// Attention and rotary embeddings.
#include <cmath>

#include "converter/onnx/ops/heads.h"
#include "converter/onnx/ops/op_table.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"

namespace liteconv::onnx {
namespace {

Value HeadsOf(Operation& op, int64_t operand, std::string_view count) {
  const int64_t heads = op.Int(count, 0);
  const Value x = op[operand];
  return x.rank() == 4 ? x : Transpose(SplitHeads(x, heads), {0, 2, 1, 3});
}

// Which keys each query may see, and what is added to their scores. Either may be absent.
struct Mask {
  Value allowed, bias;
  bool may_hide_all_keys = false;

  void Allow(Value condition) { allowed = allowed ? And(allowed, condition) : condition; }
};

Mask GivenMask(Operation& op, Value scores) {
  const Value mask = op.Optional(3);
  if (!mask) return {};
  const Dims none(mask.rank(), 0);
  const bool is_short = op.opset() >= 24 && IsLess(mask.dim(-1), scores.dim(3)) == true;
  const Dims missing = none.With(mask.rank() - 1, is_short ? scores.dim(3) - mask.dim(-1) : 0);
  if (mask.dtype() == DType::kBool) return {Pad(mask, none, missing), {}, true};
  return {{}, Pad(Cast(mask, scores.dtype()), none, missing, Scalar(scores, -INFINITY)), true};
}

Mask MaskOf(Operation& op, Value scores) {
  const auto scalar = [&](Dim size) { return DimScalar(op.graph(), DType::kI32, size); };
  const auto position = [&](int64_t axis) {
    return Iota(op.graph(), DType::kI32, scores.dim(axis), axis, 4);
  };
  const auto reach = [&](std::string_view side) {
    const int64_t keys = op.Int(side, -1);
    Require(keys >= -1, "its ", side, " is ", keys);
    return std::min<int64_t>(keys, INT32_MAX / 2);
  };
  const Value lengths = op.Optional(6) ? AlongAxis(Cast(op[6], DType::kI32), 0, 4) : Value();
  Require(!lengths || !op.Optional(4), "it has both past keys and nonpad_kv_seqlen");
  const Value query = position(2) + (lengths ? lengths - scalar(scores.dim(2))
                                             : scalar(op.Optional(4) ? op[4].dim(2) : 0));
  const int64_t before = reach("left_window_size");
  const int64_t after = reach("right_window_size");
  Mask mask = GivenMask(op, scores);
  if (op.Flag("is_causal")) mask.Allow(LessEqual(position(3), query));
  if (after >= 0) mask.Allow(LessEqual(position(3), query + scalar(after)));
  if (before >= 0) mask.Allow(LessEqual(query - scalar(before), position(3)));
  if (lengths) mask.Allow(Less(position(3), lengths));
  mask.may_hide_all_keys |= lengths || before >= 0;
  return mask;
}

// Whether each query sees any key. No value if that is sure.
Value SeesAnyKey(Mask mask) {
  if (!mask.may_hide_all_keys) return {};
  if (mask.bias) mask.Allow(NotEqual(mask.bias, Scalar(mask.bias, -INFINITY)));
  // Every runtime has a maximum of floats, but not all have one of bools.
  const Value seen = Reduce(ops::kReduceMax, Cast(mask.allowed, DType::kF32), {-1}, true);
  return SplatOf(seen) == 1 ? Value() : Less(Scalar(seen, 0), seen);
}

Values Attention(Operation& op) {
  const Value query = HeadsOf(op, 0, "q_num_heads");
  Value key = HeadsOf(op, 1, "kv_num_heads");
  Value value = HeadsOf(op, 2, "kv_num_heads");
  if (op.Optional(4)) {
    key = Concat({op[4], key}, 2);
    value = Concat({op[5], value}, 2);
  }
  const double scale = op.Has("scale") ? op.Float("scale", 0) : 1 / std::sqrt(query.dim(3).size());
  const Value product = GroupedProduct(query * scale, key, true);
  const double cap = op.Float("softcap", 0);
  const Value capped = cap > 0 ? Tanh(product / cap) * cap : product;

  const Mask mask = MaskOf(op, capped);
  const Value zero = Scalar(capped, 0);
  Value bias = mask.bias;
  if (mask.allowed) bias = Select(mask.allowed, bias ? bias : zero, Scalar(zero, -INFINITY));
  const Value masked = bias ? capped + bias : capped;
  // A query that sees no key yields zeros. It is left unmasked until then, or it would yield NaN.
  const Value sees = SeesAnyKey(mask);
  const Value logits = sees ? capped + Select(sees, bias, zero) : masked;
  const auto unless_blind = [&](Value x) { return sees ? x * Cast(sees, x.dtype()) : x; };

  const DType precision = op.ElementType("softmax_precision", capped.dtype());
  const Value weights = Cast(Softmax(Cast(logits, precision), 3), capped.dtype());
  Value y = unless_blind(GroupedProduct(weights, value, false));
  if (op[0].rank() == 3) y = JoinHeads(y);
  const int64_t shown = op.Int("qk_matmul_output_mode", 0);
  return {y, key, value, Values{product, capped, masked, unless_blind(weights)}[shown]};
}

Value RotaryEmbedding(Operation& op) {
  const int64_t heads = op.Int("num_heads", 0);
  const bool is_split = op[0].rank() == 4;
  const Value x = is_split ? op[0] : SplitHeads(op[0], heads);
  const int64_t given = op.Int("rotary_embedding_dim", 0);
  const Dim rotated = given == 0 ? x.dim(3) : given;
  const Dim half = FloorDiv(rotated, 2);
  const auto table = [&](Value cache) {
    if (op.Optional(3)) cache = Gather(cache, op[3], 0);
    return Unsqueeze(SliceAxis(cache, -1, 0, half), {is_split ? 1 : 2});
  };
  return Reshape(Rotated(x, table(op[1]), table(op[2]), op.Flag("interleaved")), op[0].shape());
}

}  // namespace

List<OpRow> AttentionOps() {
  return {
      {"Attention", Attention},
      {"RotaryEmbedding", RotaryEmbedding},
  };
}

}  // namespace liteconv::onnx
