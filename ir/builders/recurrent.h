// Recurrent layers, as one product with the input weights and then a loop over time.
#pragma once

#include <cmath>
#include <functional>

#include "ir/graph.h"

namespace liteconv {

using Activation = std::function<Value(Value)>;

// One direction of a layer with `gates` gates of `units` units each.
struct RecurrentLayer {
  // [time, batch, features]
  Value x;
  // [gates * units, features] and [gates * units, units]
  Value input_weights, recurrent_weights;
  // [gates * units] each.
  Value input_bias, recurrent_bias;
  // [batch, units] each: the hidden state, and then an LSTM's cell.
  Values initial;
  // [batch], or no value. Beyond its length, a sequence keeps its state and yields zeros.
  Value lengths;
  bool backwards = false;
  // Bounds what goes into each gate's activation.
  double clip = INFINITY;
};

struct RecurrentResults {
  // The hidden states, [time, batch, units].
  Value sequence;
  // Like `initial`.
  Values last;
};

RecurrentResults SimpleRnn(const RecurrentLayer& layer, const Activation& activation);

// The gates are in the order update, reset, candidate.
struct GruCell {
  Activation gate, candidate;
  // Whether the reset gate applies after the product with the recurrent weights.
  bool resets_product = false;
};

RecurrentResults Gru(const RecurrentLayer& layer, const GruCell& cell);

// The gates are in the order input, output, forget, candidate.
struct LstmCell {
  Activation gate, candidate, output;
  // [3 * units], or no value.
  Value peepholes;
  // Whether the forget gate is 1 minus the input gate.
  bool couples_gates = false;
};

RecurrentResults Lstm(const RecurrentLayer& layer, const LstmCell& cell);

}  // namespace liteconv
