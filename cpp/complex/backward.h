// ops/backward.h, for roots, seeds and inputs that may be complex.
#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

using Seeds = std::optional<std::vector<std::optional<FieldTensor>>>;

void backward_from_all(const FieldTensors& roots, const Seeds& gradients, std::optional<bool> retain_graph,
                       bool create_graph, const std::optional<FieldTensors>& inputs);
FieldTensors grad(const FieldTensors& outputs, const FieldTensors& inputs, const Seeds& grad_outputs,
                  std::optional<bool> retain_graph, bool create_graph, bool allow_unused);
void set_grad(const FieldTensor& tensor, const std::optional<FieldTensor>& gradient);

/// Requires a gradient to be complex if, and only if, the tensor that it is for is.
void check_gradient_kind(const FieldTensor& gradient, bool is_complex);

}  // namespace tw::any_field
