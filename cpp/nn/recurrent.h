#pragma once

#include "ops/operands.h"

namespace tw {

/// For each direction of each layer: the input's weight, the hidden state's, their biases, and an LSTM's projection.
using RecurrentWeights = std::vector<std::vector<OptionalTensor>>;

/// Runs a stack of 'lstm', 'gru', 'tanh' or 'relu' layers over a sequence. The state is the hidden values, and then an
/// LSTM's cells; it starts as zeros if there is none. The result is the last layer's outputs, followed by the final
/// state.
Tensors recurrent(std::string_view cell, const Tensor& input, const std::optional<Tensors>& initial,
                  const RecurrentWeights& weights, bool bidirectional, bool batch_first, double dropout_p);

/// One step of one layer, for an input of [batch, features] or [features]. The result is the next state.
Tensors recurrent_step(std::string_view cell, const Tensor& input, const std::optional<Tensors>& initial,
                       const std::vector<OptionalTensor>& weights);

}  // namespace tw
