#include "nn/recurrent.h"

#include "ops/creation.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/rearranging.h"
#include "ops/views.h"

namespace tw {
namespace {

struct Weights {
  Tensor input;
  Tensor hidden;
  Tensor input_bias;
  Tensor hidden_bias;
  Tensor projection;
};

/// The next state, from the input's share of the gates and the last state.
using Cell = Tensors (*)(const Tensor& from_input, const Tensors& state, const Weights& weights);

Tensors lstm_cell(const Tensor& from_input, const Tensors& state, const Weights& weights) {
  const Tensors gates = chunk(from_input + linear(state[0], weights.hidden, {}), 4, 1);
  const auto remember = [](Term in, Term forget, Term news, Term c) {
    return sigmoid(forget) * c + sigmoid(in) * tanh(news);
  };
  const Tensor cell = pointwise("lstm", Typing::Any, remember, gates[0], gates[1], gates[2], state[1]);
  const Tensor hidden =
      pointwise("lstm", Typing::Any, [](Term out, Term c) { return sigmoid(out) * tanh(c); }, gates[3], cell);
  return {weights.projection ? linear(hidden, weights.projection, {}) : hidden, cell};
}

Tensors gru_cell(const Tensor& from_input, const Tensors& state, const Weights& weights) {
  const Tensors x = chunk(from_input, 3, 1);
  const Tensors h = chunk(linear(state[0], weights.hidden, weights.hidden_bias), 3, 1);
  const auto propose = [](Term x_reset, Term h_reset, Term x_news, Term h_news) {
    return tanh(x_news + sigmoid(x_reset + h_reset) * h_news);
  };
  const auto mix = [](Term x_keep, Term h_keep, Term news, Term old) {
    return news + sigmoid(x_keep + h_keep) * (old - news);
  };
  const Tensor proposal = pointwise("gru", Typing::Any, propose, x[0], h[0], x[2], h[2]);
  return {pointwise("gru", Typing::Any, mix, x[1], h[1], proposal, state[0])};
}

Tensors tanh_cell(const Tensor& from_input, const Tensors& state, const Weights& weights) {
  const Tensor from_state = linear(state[0], weights.hidden, {});
  return {pointwise("rnn", Typing::Any, [](Term x, Term h) { return tanh(x + h); }, from_input, from_state)};
}

Tensors relu_cell(const Tensor& from_input, const Tensors& state, const Weights& weights) {
  const Tensor from_state = linear(state[0], weights.hidden, {});
  return {pointwise("rnn", Typing::Any, [](Term x, Term h) { return relu(x + h); }, from_input, from_state)};
}

Cell cell_named(std::string_view name) {
  constexpr std::array<Cell, 4> kCells{lstm_cell, gru_cell, tanh_cell, relu_cell};
  return kCells[choose("cell", name, {"lstm", "gru", "tanh", "relu"})];
}

/// The inputs' share of the gates. Only a GRU needs its two biases apart, so the other cells add both here.
Tensor input_gates(Cell cell, const Tensor& inputs, const Weights& weights) {
  const bool joins_biases = cell != gru_cell && weights.input_bias;
  return linear(inputs, weights.input, joins_biases ? weights.input_bias + weights.hidden_bias : weights.input_bias);
}

/// The width of each part of the state.
Dims state_widths(Cell cell, const Tensor& hidden_weight) {
  const Dims& gates = hidden_weight.shape();
  return cell == lstm_cell ? Dims{gates[1], gates[0] / 4} : Dims{gates[1]};
}

/// One direction of one layer, over [length, batch, features]. It leaves the final state in `state`.
Tensor sweep(Cell cell, const Tensor& sequence, Tensors& state, const Weights& weights, bool backwards) {
  const int64_t length = sequence.size(0);
  // The inputs' share of every step is one large product.
  const Tensors from_input = chunk(input_gates(cell, flatten(sequence, 0, 1), weights), length, 0);
  Tensors outputs(length);
  for (int64_t step = 0; step < length; ++step) {
    const int64_t time = backwards ? length - 1 - step : step;
    state = cell(from_input[time], state, weights);
    outputs[time] = state[0];
  }
  return stack(outputs, 0);
}

/// A module's weights and options are properties, which may have been assigned since it was made.
void check_weights(const RecurrentWeights& weights) {
  for (const auto& w : weights) {
    const auto is_matrix = [](const Tensor& each) { return each && each.rank() == 2; };
    check(is_matrix(w[0]) && is_matrix(w[1]) && !w[2] == !w[3], kInvalidArgument,
          "each direction of each layer needs the matrices weight_ih and weight_hh, and both biases or neither");
  }
}

/// Each part of the state, with the `leading` dimensions and then its width. Unless `batched`, a batch of one is put
/// between them.
Tensors starting_state(const Tensor& input, const std::optional<Tensors>& given, const Dims& leading,
                       const Dims& widths, bool batched) {
  check(!given || std::ssize(*given) == widths.size(), kInvalidArgument, "hx must be ",
        widths.size() == 1 ? "one tensor" : "a pair, [hidden, cell]");
  Tensors parts;
  for (int i = 0; i < widths.size(); ++i) {
    const Dims shape = leading + Dims{widths[i]};
    const Tensor part = given ? (*given)[i] : zeros(shape, input.dtype(), input.device());
    check_alike({input, part});
    check(part.shape() == shape, kShapeMismatch, "for an input of shape ", input.shape(), " the ",
          i == 0 ? "hidden" : "cell", " state must have shape ", shape, ", but has ", part.shape());
    parts.push_back(batched ? part : unsqueeze(part, -2));
  }
  return parts;
}

}  // namespace

Tensors recurrent(std::string_view cell, const Tensor& input, const std::optional<Tensors>& initial,
                  const RecurrentWeights& weights, bool bidirectional, bool batch_first, double dropout_p) {
  const Cell step = cell_named(cell);
  check_weights(weights);
  const bool batched = input.rank() == 3;
  const int64_t features = weights[0][0].size(1);
  check((batched || input.rank() == 2) && input.size(-1) == features, kShapeMismatch, "input must be [",
        batch_first ? "batch, length, " : "length, batch, ", features, "] or [length, ", features, "], but has shape ",
        input.shape());
  check_alike({input, weights[0][0]});
  Tensor sequence = batched ? transpose(input, 0, batch_first ? 1 : 0) : unsqueeze(input, 1);
  check(sequence.size(0) > 0, kShapeMismatch, "the sequence is empty: input has shape ", input.shape());

  const Tensors start =
      starting_state(input, initial, batched ? Dims{std::ssize(weights), sequence.size(1)} : Dims{std::ssize(weights)},
                     state_widths(step, weights[0][1]), batched);
  std::vector<Tensors> finals(start.size());
  const int directions = bidirectional ? 2 : 1;
  for (int layer = 0; layer < std::ssize(weights); layer += directions) {
    if (layer > 0) sequence = dropout(sequence, dropout_p, true);
    Tensors outputs;
    for (int index = layer; index < layer + directions; ++index) {
      const auto& w = weights[index];
      Tensors state;
      for (const Tensor& part : start) state.push_back(select(part, 0, index));
      outputs.push_back(sweep(step, sequence, state, {w[0], w[1], w[2], w[3], w[4]}, index > layer));
      for (size_t part = 0; part < state.size(); ++part) finals[part].push_back(state[part]);
    }
    sequence = bidirectional ? cat(outputs, 2) : outputs[0];
  }

  Tensors results{batched && batch_first ? transpose(sequence, 0, 1) : sequence};
  for (const Tensors& layers : finals) results.push_back(stack(layers, 0));
  if (!batched)
    std::ranges::transform(results, results.begin(), [](const Tensor& each) { return squeeze(each, Dims{1}); });
  return results;
}

Tensors recurrent_step(std::string_view cell, const Tensor& input, const std::optional<Tensors>& initial,
                       const std::vector<OptionalTensor>& weights) {
  const Cell step = cell_named(cell);
  check_weights({weights});
  const Weights layer{weights[0], weights[1], weights[2], weights[3], {}};
  const bool batched = input.rank() == 2;
  const int64_t features = layer.input.size(1);
  check((batched || input.rank() == 1) && input.size(-1) == features, kShapeMismatch, "input must be [batch, ",
        features, "] or [", features, "], but has shape ", input.shape());
  check_alike({input, layer.input});
  const Tensors state =
      starting_state(input, initial, batched ? Dims{input.size(0)} : Dims{}, state_widths(step, layer.hidden), batched);
  Tensors next = step(input_gates(step, batched ? input : unsqueeze(input, 0), layer), state, layer);
  if (!batched) std::ranges::transform(next, next.begin(), [](const Tensor& each) { return squeeze(each, Dims{0}); });
  return next;
}

}  // namespace tw
