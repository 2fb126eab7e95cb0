// Autograd's entry points, for tensors of any layout. A sparse tensor's gradient is that of its values, so it has the
// same pattern.
#pragma once

#include "ops/operands.h"
#include "sparse/tensor.h"

namespace tw::sparse {

using AnyTensors = std::vector<AnyTensor>;
using MaybeAnyTensor = std::optional<AnyTensor>;

/// Replaces each sparse tensor with its stored values, and leaves dense tensors as they are.
Tensors values_of(const AnyTensors& tensors);

void backward(const AnyTensor& root, const MaybeAnyTensor& gradient, std::optional<bool> retain_graph,
              bool create_graph, const std::optional<AnyTensors>& inputs);

/// The result for an unused input has undefined values.
AnyTensors grad(const AnyTensors& outputs, const AnyTensors& inputs,
                const std::optional<std::vector<MaybeAnyTensor>>& grad_outputs, std::optional<bool> retain_graph,
                bool create_graph, bool allow_unused);

void set_grad(const Sparse& tensor, const MaybeAnyTensor& gradient);

}  // namespace tw::sparse
