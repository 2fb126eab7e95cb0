#pragma once

#include "ops/operands.h"

namespace tw {

/// Gives autograd the ops that it needs. Call it once, before anything is recorded.
void install_gradient_ops();

/// Adds to the `grad` of every leaf behind `root`, or of those among `inputs`. If the pass fails, none changes.
void backward(const Tensor& root, const OptionalTensor& gradient = {}, std::optional<bool> retain_graph = {},
              bool create_graph = false, const std::optional<Tensors>& inputs = {});

/// The gradients of `outputs` for `inputs`, leaving every `grad` alone.
std::vector<OptionalTensor> grad(const Tensors& outputs, const Tensors& inputs,
                                 const std::optional<std::vector<OptionalTensor>>& grad_outputs = {},
                                 std::optional<bool> retain_graph = {}, bool create_graph = false,
                                 bool allow_unused = false);

void set_grad(const Tensor& tensor, const OptionalTensor& gradient);

}  // namespace tw
