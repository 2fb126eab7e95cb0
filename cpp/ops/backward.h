#pragma once

#include "autograd/engine.h"
#include "ops/operands.h"

namespace tw {

/// Gives autograd the ops that it needs. Call it once, before anything is recorded.
void install_gradient_ops();

/// Adds to the `grad` of every leaf behind `root`, or of those among `inputs`. If the pass fails, none changes.
void backward(const Tensor& root, const OptionalTensor& gradient = {}, std::optional<bool> retain_graph = {},
              bool create_graph = false, const std::optional<Tensors>& inputs = {});

/// The same for several roots, in one pass.
void backward_from_all(const Tensors& roots, const std::optional<std::vector<OptionalTensor>>& gradients,
                       std::optional<bool> retain_graph, bool create_graph, const std::optional<Tensors>& inputs);

/// The gradients of `outputs` for `inputs`, leaving every `grad` alone.
std::vector<OptionalTensor> grad(const Tensors& outputs, const Tensors& inputs,
                                 const std::optional<std::vector<OptionalTensor>>& grad_outputs = {},
                                 std::optional<bool> retain_graph = {}, bool create_graph = false,
                                 bool allow_unused = false);

void set_grad(const Tensor& tensor, const OptionalTensor& gradient);
/// Points a tensor at the elements of `data`, and leaves its history as it is.
void assign_data(const Tensor& tensor, const Tensor& data);

/// Calls `function` with the gradient for `tensor` in each backward pass. It may give a replacement, or nothing.
Ref<Hook> register_hook(const Tensor& tensor, std::function<Tensor(const Tensor&)> function);

/// Whether a gradient for `outputs` could reach any leaf other than `leaves`.
bool depends_on_others(const Tensors& outputs, const Tensors& leaves);

/// Whether backward passes refuse a gradient that holds a NaN.
inline bool checks_for_nan = false;

BackwardPass make_backward_pass(std::optional<bool> retain_graph, bool create_graph);

}  // namespace tw
