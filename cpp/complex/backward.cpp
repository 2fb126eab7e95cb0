#include "complex/backward.h"

#include "ops/backward.h"

namespace tw::any_field {
namespace {

void check_gradient(const FieldTensor& gradient, const FieldTensor& tensor) {
  check_gradient_kind(gradient, tensor.is_complex);
  check(gradient.shape() == tensor.shape(), kShapeMismatch, "a gradient of shape ", gradient.shape(),
        " does not match a tensor of shape ", tensor.shape());
}

std::vector<OptionalTensor> seed_data(const FieldTensors& roots, const Seeds& given) {
  // A wrong number of seeds is left for the real form to refuse.
  std::vector<OptionalTensor> seeds(given ? given->size() : roots.size());
  for (size_t i = 0; i < std::min(seeds.size(), roots.size()); ++i) {
    if (given && (*given)[i]) {
      check_gradient(*(*given)[i], roots[i]);
      seeds[i] = (*given)[i]->data;
    }
    check(seeds[i] || !roots[i].is_complex, kAutogradError,
          "a complex output needs a gradient to start from; pass one, or make the loss real, as with abs()");
  }
  return seeds;
}

}  // namespace

void backward_from_all(const FieldTensors& roots, const Seeds& gradients, std::optional<bool> retain_graph,
                       bool create_graph, const std::optional<FieldTensors>& inputs) {
  tw::backward_from_all(data_of(roots), seed_data(roots, gradients), retain_graph, create_graph,
                        inputs ? std::optional(data_of(*inputs)) : std::nullopt);
}

FieldTensors grad(const FieldTensors& outputs, const FieldTensors& inputs, const Seeds& grad_outputs,
                  std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  const std::vector<OptionalTensor> found = tw::grad(
      data_of(outputs), data_of(inputs), seed_data(outputs, grad_outputs), retain_graph, create_graph, allow_unused);
  return with_kinds(Tensors(found.begin(), found.end()), kinds_of(inputs));
}

void set_grad(const FieldTensor& tensor, const std::optional<FieldTensor>& gradient) {
  if (gradient) {
    check_alike({tensor, *gradient});
    check_gradient(*gradient, tensor);
  }
  tw::set_grad(tensor.data, gradient ? gradient->data : Tensor());
}

void check_gradient_kind(const FieldTensor& gradient, bool is_complex) {
  if (!gradient || gradient.is_complex == is_complex) return;
  fail(kAutogradError, "the gradient of a ", is_complex ? "complex" : "real", " tensor cannot be ", gradient.type());
}

}  // namespace tw::any_field
