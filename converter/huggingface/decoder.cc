#include "converter/huggingface/decoder.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "converter/huggingface/outliers.h"
#include "ir/base/allowance.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"

namespace liteconv::huggingface {
namespace {

constexpr const char* kEmbedding = "model.embed_tokens";
constexpr const char* kHead = "lm_head";
// What hides a position from attention. It is finite in float16 too.
constexpr double kHidden = -60000;

enum class Purpose { kPrefill, kDecode, kScore, kProbe };

Value Activated(Value x, Activation activation) {
  if (activation == Activation::kSilu) return x * Logistic(x);
  if (activation == Activation::kRelu) return Relu(x);
  return Build(ops::kGelu, {x}, {kApproximate(activation == Activation::kTanhGelu)});
}

}  // namespace

// Builds one graph. Its nodes are named as the modules are in transformers. Values that every
// layer needs are built again for each, and merged by the first pass. It keeps to forms that the
// GPU takes, since an app may run any bundle there.
class Decoder::Builder {
 public:
  Builder(Decoder& decoder, const std::string& name, int64_t length, Purpose purpose)
      : decoder_(decoder),
        model_(decoder.model_),
        graph_(std::make_unique<Graph>(name)),
        length_(length),
        purpose_(purpose),
        tokens_(purpose == Purpose::kProbe
                    ? graph_->AddInput("embeddings", {DType::kF32, {1, length, model_.width}})
                    : graph_->AddInput("tokens", {DType::kI32, {1, length}})) {
    if (has_cache()) {
      positions_ = graph_->AddInput("input_pos", {DType::kI32, {length}});
      mask_ = graph_->AddInput("mask", {DType::kF32, {1, 1, length, decoder.context_}});
    } else {
      // A probe may be longer than a tiny context.
      const Value last = DimScalar(*graph_, DType::kI32, decoder.context_ - 1);
      positions_ = Min(Iota(*graph_, DType::kI32, length), last);
      const Value zero = Filled(*graph_, {DType::kF32, {1, 1, length, length}}, 0);
      mask_ =
          Select(LessEqual(Scalar(positions_, 0), Distances(length)), zero, Scalar(zero, kHidden));
    }
  }

  // Without logits, the last layer is only needed as far as its caches.
  std::unique_ptr<Graph> Run() && {
    graph_->set_origin(kEmbedding);
    const Ints matrix = {model_.vocabulary, model_.width};
    const Value table = Weight(Cat(kEmbedding, ".weight"), matrix);
    Value x =
        purpose_ == Purpose::kProbe ? tokens_ : Unsqueeze(Gather(table, Flatten(tokens_), 0), {0});
    if (model_.embedding_scale != 1) x = x * model_.embedding_scale;
    for (int64_t layer = 0; layer < model_.windows.size(); ++layer) x = Layer(x, layer);
    x = Normalized(x, "model.norm");
    graph_->set_origin(kHead);
    Value logits = FullyConnected(x, Weight(decoder_.head_, matrix));
    if (model_.logit_cap > 0) logits = Tanh(logits / model_.logit_cap) * model_.logit_cap;
    if (purpose_ == Purpose::kDecode || purpose_ == Purpose::kScore)
      graph_->AddOutput("logits", logits);
    graph_->EraseUnused();
    return std::move(graph_);
  }

 private:
  bool has_cache() const { return purpose_ == Purpose::kPrefill || purpose_ == Purpose::kDecode; }

  Value Weight(const std::string& name, const Ints& sizes) {
    Value& known = weights_[name];
    if (!known) known = Constant(*graph_, decoder_.weights_.Get(name, sizes));
    return known;
  }

  Value Dense(Value x, const Tensor& weights, Value bias) {
    const auto moved = factors_owed_.find(x);
    return FullyConnected(
        x,
        Constant(*graph_, moved == factors_owed_.end() ? weights : weights.Scaled(moved->second)),
        bias);
  }

  Value Linear(Value x, const std::string& module, int64_t size, bool has_bias) {
    graph_->set_origin(module);
    return Dense(x, decoder_.weights_.Get(module + ".weight", {size, x.dim(-1).size()}),
                 has_bias ? Weight(module + ".bias", {size}) : Value());
  }

  // One result for each of `names`. In some families, the matrix `joined` holds all their rows.
  Values Projections(Value x, const std::string& block, const List<std::string>& names,
                     const Ints& sizes, const std::string& joined, bool have_biases) {
    Values results;
    int64_t total = 0;
    for (const int64_t size : sizes) total += size;
    for (int64_t i = 0, first = 0; i < names.size(); first += sizes[i++]) {
      if (!model_.joins_projections) {
        results.push_back(Linear(x, block + names[i], sizes[i], have_biases));
        continue;
      }
      graph_->set_origin(block + names[i]);
      const Tensor& all = decoder_.weights_.Get(block + joined + ".weight", {total, model_.width});
      results.push_back(Dense(x, all.Rows(first, sizes[i]), {}));
    }
    return results;
  }

  // With `feeds_layers`, only Dense() may read the result.
  Value Normalized(Value x, const std::string& module, bool feeds_layers = false) {
    graph_->set_origin(module);
    Value weight = Weight(module + ".weight", {x.dim(-1).size()});
    if (model_.norm_offset != 0) weight = weight + model_.norm_offset;
    const Value unit = x * Rsqrt(Mean(x * x, {-1}) + model_.epsilon);
    const auto moved = decoder_.moved_factors_.find(module);
    const bool moves = moved != decoder_.moved_factors_.end();
    const Value result = unit * (moves ? weight / Constant(*graph_, moved->second) : weight);
    if (moves) factors_owed_.emplace(result, moved->second);
    if (feeds_layers && purpose_ == Purpose::kProbe) graph_->AddOutput(module, result);
    return result;
  }

  // `x` is [1, length, heads, size]. It comes out times `scale`, which mostly costs nothing.
  Value Rotated(Value x, bool is_local, double scale) {
    const std::string origin = graph_->origin();
    graph_->set_origin("model.rotary_emb");
    const Value table = Constant(*graph_, is_local ? decoder_.local_table_ : decoder_.table_);
    const Dim turned = table.dim(1);
    const Dim half = FloorDiv(turned, 2);
    const Value rows = Reshape(Gather(table, positions_, 0), {1, length_, 1, turned});
    const Values waves = Split(scale == 1 ? rows : rows * scale, 3, {half, half});
    const Value cosines = Concat({waves[0], waves[0]}, 3);
    const Value sines = Concat({-waves[1], waves[1]}, 3);
    graph_->set_origin(origin);
    const Value swapped = Concat({SliceAxis(x, 3, half, half), SliceAxis(x, 3, 0, half)}, 3);
    const Value y = SliceAxis(x, 3, 0, turned) * cosines + swapped * sines;
    if (turned == x.dim(3)) return y;
    return Concat({y, SliceAxis(x, 3, turned, x.dim(3) - turned) * scale}, 3);
  }

  // How far each query lies behind each of the first `keys` positions.
  Value Distances(Dim keys) {
    return Reshape(positions_, {1, 1, length_, 1}) - Iota(*graph_, DType::kI32, keys, 3, 4);
  }

  // For rows of queries in which all tokens of one head come before those of the next.
  Value MaskFor(int64_t window) {
    graph_->set_origin("mask");
    Value mask = mask_;
    if (window > 0 && window < mask.dim(3).size()) {
      const Value is_near = Less(Distances(mask.dim(3)), DimScalar(*graph_, DType::kI32, window));
      mask = Select(is_near, mask, Scalar(mask, kHidden));
    }
    return length_ == 1 ? mask : Tile(mask, {1, 1, model_.heads / model_.groups, 1});
  }

  // Writes `added` into a cache along `axis`. Past a short prompt the runtime leaves the positions
  // at 0, so only the first counts.
  Value Cached(Value added, int64_t axis, const std::string& name) {
    if (!has_cache()) return added;
    const Value cache =
        graph_->AddInput(name, {DType::kF32, added.shape().With(axis, decoder_.context_)});
    const Values origin(4, Filled(*graph_, {DType::kI32, {1}}, 0));
    const Value start = Concat(origin.With(axis, SliceAxis(positions_, 0, 0, 1)), 0);
    const Value updated = DynamicUpdateSlice(cache, added, start);
    graph_->AddOutput(name, updated);
    return updated;
  }

  // XNNPACK first repacks a product's right operand, which for one token takes longer than
  // multiplying. So the keys are then the left one. For the values that gains nothing.
  Value Scores(Value queries, Value keys) const {
    if (length_ > 1) return BatchMatMul(queries, keys, false, true);
    return Transpose(BatchMatMul(keys, queries, false, true), {0, 1, 3, 2});
  }

  // The heads of a group are rows of one product, so no key or value is repeated.
  Value Attention(Value x, int64_t layer, const std::string& block) {
    const int64_t size = model_.head_size;
    const int64_t window = model_.windows[layer];
    const Values parts =
        Projections(x, block, {"q_proj", "k_proj", "v_proj"},
                    {model_.heads * size, model_.groups * size, model_.groups * size}, "qkv_proj",
                    model_.has_input_biases)
            .Map([&](Value part) {
              return ReshapeInferring(part, {1, length_, -1, size});
            });
    const Value query = model_.normalizes_heads ? Normalized(parts[0], block + "q_norm") : parts[0];
    const Value key = model_.normalizes_heads ? Normalized(parts[1], block + "k_norm") : parts[1];
    const Value mask = MaskFor(window);
    graph_->set_origin(block + "attention");
    const Ints by_head = {0, 2, 1, 3};
    const Value queries =
        ReshapeInferring(Transpose(Rotated(query, window > 0, model_.query_scale), by_head),
                         {1, model_.groups, -1, size});
    const Value keys =
        Cached(Transpose(Rotated(key, window > 0, 1), by_head), 2, Cat("kv_cache_k_", layer));
    const Value values = Cached(Transpose(parts[2], {0, 2, 3, 1}), 3, Cat("kv_cache_v_", layer));
    const Value mixed = BatchMatMul(Softmax(Scores(queries, keys) + mask, 3), values, false, true);
    const Value joined = Transpose(Reshape(mixed, {1, model_.heads, length_, size}), by_head);
    return Linear(Reshape(joined, {1, length_, model_.heads * size}), block + "o_proj",
                  model_.width, model_.has_output_bias);
  }

  Value GatedLayers(Value x, const std::string& block) {
    const Values parts =
        Projections(x, block, {"gate_proj", "up_proj"}, {model_.hidden_width, model_.hidden_width},
                    "gate_up_proj", model_.has_hidden_biases);
    graph_->set_origin(block + "act_fn");
    return Linear(Activated(parts[0], model_.activation) * parts[1], block + "down_proj",
                  model_.width, model_.has_hidden_biases);
  }

  Value Layer(Value x, int64_t layer) {
    const std::string block = Cat("model.layers.", layer, '.');
    const auto before = [&](const char* place) {
      return Normalized(x, Cat(block, place, "_layernorm"), /*feeds_layers=*/true);
    };
    const auto after = [&](Value branch, const char* place) {
      return model_.normalizes_branches ? Normalized(branch, Cat(block, place, "_layernorm"))
                                        : branch;
    };
    x = x + after(Attention(before("input"), layer, block + "self_attn."), "post_attention");
    const Value y = before(model_.normalizes_branches ? "pre_feedforward" : "post_attention");
    return x + after(GatedLayers(y, block + "mlp."), "post_feedforward");
  }

  Decoder& decoder_;
  const Architecture& model_;
  std::unique_ptr<Graph> graph_;
  int64_t length_;
  Purpose purpose_;
  Value tokens_, positions_, mask_;
  std::map<std::string, Value> weights_;
  absl::flat_hash_map<Value, Tensor> factors_owed_;
};

Decoder::Decoder(Architecture architecture, Weights weights, int64_t context)
    : model_(std::move(architecture)),
      weights_(std::move(weights)),
      context_(context),
      table_(TableOf(model_.rotary)),
      local_table_(model_.local_rotary.frequencies == model_.rotary.frequencies &&
                           model_.local_rotary.amplitude == model_.rotary.amplitude
                       ? table_
                       : TableOf(model_.local_rotary)),
      head_(Cat(kHead, ".weight")) {
  // As in transformers, a last layer of its own wins over the word of the configuration.
  const std::string embedding = Cat(kEmbedding, ".weight");
  if (weights_.IsCopyOf(head_, embedding) || (model_.ties_embeddings && !weights_.Has(head_))) {
    head_ = embedding;
  }
}

// A table is exact on a GPU that computes in float16, in which an angle of hundreds would not be.
Tensor Decoder::TableOf(const Rotary& rotary) const {
  const int64_t pairs = rotary.frequencies.size();
  Allowance::SpendOnTable(2 * pairs * context_);
  List<double> table(2 * pairs * context_);
  for (int64_t position = 0; position < context_; ++position) {
    for (int64_t i = 0; i < pairs; ++i) {
      // The model was trained on angles that are rounded to f32.
      const double angle = static_cast<float>(position) * rotary.frequencies[i];
      table[2 * position * pairs + i] = rotary.amplitude * std::cos(angle);
      table[(2 * position + 1) * pairs + i] = rotary.amplitude * std::sin(angle);
    }
  }
  return Tensor::Of(DType::kF32, {context_, 2 * pairs}, table);
}

void Decoder::BalanceOutliers() {
  const std::unique_ptr<Graph> probe = Builder(*this, "probe", kProbeLength, Purpose::kProbe).Run();
  moved_factors_ = FactorsForOutliers(
      *probe, weights_.Get(Cat(kEmbedding, ".weight"), {model_.vocabulary, model_.width}));
}

std::unique_ptr<Graph> Decoder::Prefill(int64_t length) {
  return Builder(*this, Cat("prefill_", length), length, Purpose::kPrefill).Run();
}

std::unique_ptr<Graph> Decoder::Decode() {
  std::unique_ptr<Graph> graph = Builder(*this, "decode", 1, Purpose::kDecode).Run();
  weights_.RequireAllUsed();
  return graph;
}

std::unique_ptr<Graph> Decoder::Scorer(int64_t length) {
  return Builder(*this, "text", length, Purpose::kScore).Run();
}

}  // namespace liteconv::huggingface
