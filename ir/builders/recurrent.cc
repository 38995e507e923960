#include "ir/builders/recurrent.h"

#include "ir/builders/slices.h"
#include "ir/ops/contraction.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv {
namespace {

// The next state, from the state and one row of the projected input.
using Step = std::function<Values(const Values& state, Value row)>;

Value Project(Value x, Value weights) { return MatMul(x, x.graph().Capture(weights), false, true); }

Value Activate(const RecurrentLayer& layer, const Activation& activation, Value x) {
  return activation(std::isinf(layer.clip) ? x : Clamp(x, -layer.clip, layer.clip));
}

// [time, batch, 1], or no value if all sequences are known to be whole.
Value StepsInUse(const RecurrentLayer& layer) {
  if (!layer.lengths) return {};
  const Dim steps = layer.x.dim(0);
  const std::optional<Dims> known = KnownDims(layer.lengths);
  if (known && known->AllAre(steps)) return {};
  return Less(Iota(layer.x.graph(), DType::kI32, steps, 0, 3),
              AlongAxis(Cast(layer.lengths, DType::kI32), 1, 3));
}

RecurrentResults Run(const RecurrentLayer& layer, Value bias, const Step& step) {
  const int64_t states = layer.initial.size();
  const Value in_use = StepsInUse(layer);
  Values sequences = {Project(layer.x, layer.input_weights) + bias};
  if (in_use) sequences.push_back(in_use);
  const auto body = [&](Graph& /*inner*/, const Values& arguments) {
    Values next = step(arguments.Sub(0, states), arguments[states]);
    for (int64_t i = 0; in_use && i < states; ++i)
      next[i] = Select(arguments.back(), next[i], arguments[i]);
    return next + Values{next[0]};
  };
  const Values results =
      Scan(layer.x.graph(), layer.x.dim(0), layer.initial, sequences, body, layer.backwards);
  const Value sequence = results.back();
  return {in_use ? Select(in_use, sequence, Scalar(sequence, 0)) : sequence,
          results.Sub(0, states)};
}

}  // namespace

RecurrentResults SimpleRnn(const RecurrentLayer& layer, const Activation& activation) {
  return Run(layer, layer.input_bias + layer.recurrent_bias, [&](const Values& state, Value row) {
    return Values{Activate(layer, activation, row + Project(state[0], layer.recurrent_weights))};
  });
}

RecurrentResults Gru(const RecurrentLayer& layer, const GruCell& cell) {
  const Dim units = layer.recurrent_weights.dim(1);
  const auto parts = [&](Value x, int64_t axis) { return Split(x, axis, {units * 2, units}); };
  const Values weights = parts(layer.recurrent_weights, 0);
  const Value bias =
      cell.resets_product ? layer.input_bias : layer.input_bias + layer.recurrent_bias;
  return Run(layer, bias, [&](const Values& state, Value row) {
    const Value hidden = state[0];
    const Values inputs = parts(row, 1);
    const Values products = cell.resets_product
                                ? parts(Project(hidden, layer.recurrent_weights) +
                                            row.graph().Capture(layer.recurrent_bias),
                                        1)
                                : Values{Project(hidden, weights[0])};
    const Values gates = SplitEvenly(Activate(layer, cell.gate, inputs[0] + products[0]), 1, 2);
    const Value recalled =
        cell.resets_product ? gates[1] * products[1] : Project(gates[1] * hidden, weights[1]);
    const Value candidate = Activate(layer, cell.candidate, inputs[1] + recalled);
    return Values{candidate + gates[0] * (hidden - candidate)};
  });
}

RecurrentResults Lstm(const RecurrentLayer& layer, const LstmCell& cell) {
  const Values peepholes = cell.peepholes ? SplitEvenly(cell.peepholes, 0, 3) : Values();
  return Run(layer, layer.input_bias + layer.recurrent_bias, [&](const Values& state, Value row) {
    const Values sums = SplitEvenly(row + Project(state[0], layer.recurrent_weights), 1, 4);
    const auto gate = [&](int64_t index, Value memory) {
      const Value sum = sums[index];
      return Activate(
          layer, cell.gate,
          peepholes.empty() ? sum : sum + memory * row.graph().Capture(peepholes[index]));
    };
    const Value input = gate(0, state[1]);
    const Value forget = cell.couples_gates ? 1 - input : gate(2, state[1]);
    const Value memory = forget * state[1] + input * Activate(layer, cell.candidate, sums[3]);
    return Values{gate(1, memory) * cell.output(memory), memory};
  });
}

}  // namespace liteconv
