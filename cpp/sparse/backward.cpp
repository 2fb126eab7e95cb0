#include "sparse/backward.h"

#include "ops/backward.h"
#include "sparse/arithmetic.h"
#include "sparse/layouts.h"
#include "sparse/pattern.h"

namespace tw::sparse {
namespace {

/// Converts a gradient for `root`, in any layout, to the gradient for `root.values`.
OptionalTensor seed_for(const AnyTensor& root, const MaybeAnyTensor& gradient) {
  if (gradient) return root.is_sparse() ? sparse_mask(*gradient, {root}).values : to_dense(*gradient);
  check(!root.is_sparse() || numel(root.shape()) == 1, kAutogradError, "an output of shape ", root.shape(),
        " needs a gradient of that shape to start from; pass one, or sum() the output first");
  return {};
}

}  // namespace

Tensors values_of(const AnyTensors& tensors) {
  Tensors values;
  for (const AnyTensor& tensor : tensors) values.push_back(tensor.values);
  return values;
}

void backward(const AnyTensor& root, const MaybeAnyTensor& gradient, std::optional<bool> retain_graph,
              bool create_graph, const std::optional<AnyTensors>& inputs) {
  tw::backward(root.values, seed_for(root, gradient), retain_graph, create_graph,
               inputs ? std::optional(values_of(*inputs)) : std::nullopt);
}

AnyTensors grad(const AnyTensors& outputs, const AnyTensors& inputs,
                const std::optional<std::vector<MaybeAnyTensor>>& grad_outputs, std::optional<bool> retain_graph,
                bool create_graph, bool allow_unused) {
  const std::vector<MaybeAnyTensor> given = grad_outputs.value_or(std::vector<MaybeAnyTensor>(outputs.size()));
  // A wrong number of seeds is left for the dense form to refuse.
  std::vector<OptionalTensor> seeds(given.size());
  for (size_t i = 0; i < std::min(given.size(), outputs.size()); ++i) seeds[i] = seed_for(outputs[i], given[i]);
  const std::vector<OptionalTensor> gradients =
      tw::grad(values_of(outputs), values_of(inputs), seeds, retain_graph, create_graph, allow_unused);
  AnyTensors results = inputs;
  for (size_t i = 0; i < results.size(); ++i) results[i].values = gradients[i];
  return results;
}

void set_grad(const Sparse& tensor, const MaybeAnyTensor& gradient) {
  check(!gradient || (gradient->is_sparse() && *gradient->pattern == *tensor.pattern), kInvalidLayout,
        "a sparse tensor's gradient must have its pattern; give it that with sparseMask()");
  tw::set_grad(tensor.values, gradient ? gradient->values : Tensor());
}

}  // namespace tw::sparse
