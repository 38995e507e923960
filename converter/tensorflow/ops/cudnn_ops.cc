// cuDNN's recurrent layers, which Keras saves on a machine with a GPU.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/base/limits.h"
#include "ir/builders/recurrent.h"
#include "ir/builders/slices.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tensorflow {
namespace {

// In the order in which ModeOf() lists them.
enum class CudnnMode { kLstm, kGru, kTanh, kRelu };

struct CudnnLayout {
  CudnnMode mode;
  int64_t directions;

  // Where cuDNN has each of the gates of ir/builders/recurrent.h.
  Ints gates() const {
    if (mode == CudnnMode::kLstm) return {0, 3, 1, 2};
    return mode == CudnnMode::kGru ? Ints{1, 0, 2} : Ints{0};
  }
};

CudnnLayout CudnnLayoutOf(Operation& op) {
  // The seeds are for dropout, and is_training only keeps more for the gradient.
  op.Ignore({"seed", "seed2"});
  op.Choice("input_mode", {"linear_input"});
  Require(op.Int("num_proj", 0) == 0, "a projection is not supported");
  return {CudnnMode(op.Choice("rnn_mode", {"lstm", "gru", "rnn_tanh", "rnn_relu"})),
          1 + op.Choice("direction", {"unidirectional", "bidirectional"})};
}

// One vector has the two matrices of each direction of each layer, and then their biases.
class CudnnParameters {
 public:
  CudnnParameters(Value all, const CudnnLayout& layout, int64_t units, int64_t passes)
      : all_(all),
        gates_(layout.gates()),
        units_(units),
        first_bias_(all.dim(0) - Dim(passes) * 2 * gates_.size() * units),
        next_bias_(first_bias_) {}

  Value Matrix(Dim columns) { return Take(next_matrix_, {units_, columns}); }
  Value Bias() { return Take(next_bias_, {units_}); }
  bool are_used_up() const { return MayEqual(next_matrix_, first_bias_); }

 private:
  Value Take(Dim& next, const Dims& shape) const {
    const Dim start = std::exchange(next, next + Product(shape) * gates_.size());
    return Concat(gates_.Map([&](int64_t gate) {
      return Reshape(SliceAxis(all_, 0, start + Product(shape) * gate, Product(shape)), shape);
    }),
                  0);
  }

  Value all_;
  Ints gates_;
  int64_t units_;
  Dim first_bias_, next_bias_, next_matrix_ = 0;
};

RecurrentResults RunCudnnPass(const RecurrentLayer& layer, CudnnMode mode) {
  if (mode == CudnnMode::kLstm) return Lstm(layer, {Logistic, Tanh, Tanh});
  if (mode == CudnnMode::kGru) return Gru(layer, {Logistic, Tanh, /*resets_product=*/true});
  return SimpleRnn(layer, mode == CudnnMode::kTanh ? Tanh : Relu);
}

// The operands are the input, the hidden states, the cells, the parameters and perhaps lengths.
Values CudnnLayers(Operation& op) {
  const CudnnLayout layout = CudnnLayoutOf(op);
  const bool has_cells = layout.mode == CudnnMode::kLstm;
  const Ints time_first = op.Flag("time_major", true) ? Ints{0, 1, 2} : Ints{1, 0, 2};
  const Values initial = op.operands().Sub(1, has_cells ? 3 : 2).Map([&](Value states) {
    return Transpose(states, time_first);
  });
  const int64_t passes = initial[0].dim(0).size();
  const int64_t units = initial[0].dim(2).size();
  Require(passes > 0 && passes % layout.directions == 0 && passes <= limits::kUnrolled,
          "its states do not fit its directions");
  const bool drops = op.Float("dropout", 0) > 0;
  Require(!op.Flag("is_training", true) || !drops || passes == layout.directions,
          "it has a dropout that is switched on", Advice("export the model with training=False"));
  CudnnParameters parameters(op[3], layout, units, passes);
  Value x = Transpose(op[0], time_first);
  List<Values> last(initial.size());
  Values sequences;
  for (int64_t pass = 0; pass < passes; ++pass) {
    const RecurrentLayer layer = {
        .x = x,
        .input_weights = parameters.Matrix(x.dim(2)),
        .recurrent_weights = parameters.Matrix(units),
        .input_bias = parameters.Bias(),
        .recurrent_bias = parameters.Bias(),
        .initial = initial.Map([&](Value all) { return Squeeze(SliceAxis(all, 0, pass, 1), {0}); }),
        .lengths = op.operands().size() > 4 ? op[4] : Value(),
        .backwards = pass % layout.directions == 1};
    const RecurrentResults results = RunCudnnPass(layer, layout.mode);
    for (int64_t i = 0; i < last.size(); ++i) last[i].push_back(results.last[i]);
    sequences.push_back(results.sequence);
    if (sequences.size() == layout.directions) x = Concat(std::exchange(sequences, {}), 2);
  }
  Require(parameters.are_used_up(), "its parameters do not fit its layers");
  const Values results = (Values{x} + last.Map([](const Values& states) {
                           return Stack(states, 0);
                         })).Map([&](Value each) { return Transpose(each, time_first); });
  return has_cells ? results : results + Values{Scalar(x, 0)};
}

// The first three operands are sizes, and the others matrices and biases in the vector's order.
Value JoinCudnnParameters(Operation& op) {
  CudnnLayoutOf(op);
  op.Ignore({"num_params", "num_params_weights", "num_params_biases", "dropout"});
  return Concat(op.operands().Sub(3).Map(Flatten), 0);
}

}  // namespace

List<OpRow> CudnnOps() {
  const OpTraits results = {.outputs = {"output", "output_h", "output_c"}};
  constexpr std::string_view kLimits = "without projections";
  return {
      {"CudnnRNN", results, CudnnLayers},
      {"CudnnRNNV2", results, CudnnLayers},
      {"CudnnRNNV3", results, CudnnLayers, kLimits},
      {"CudnnRNNCanonicalToParams", JoinCudnnParameters},
      {"CudnnRNNCanonicalToParamsV2", JoinCudnnParameters, kLimits},
  };
}

}  // namespace liteconv::tensorflow
