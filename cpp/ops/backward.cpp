#include "ops/backward.h"

#include "autograd/engine.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/strided.h"

namespace tw {
namespace {

BackwardPass make_pass(std::optional<bool> retain_graph, bool create_graph) {
  return {
      .add = [](const Tensor& a, const Tensor& b) { return a + b; },
      .conform = [](const Tensor& g,
                    const Form& form) { return to(sum_to_size(g, form.shape), form.dtype, form.device); },
      .retain_graph = retain_graph.value_or(create_graph),
      .create_graph = create_graph,
  };
}

void check_differentiable(std::span<const Tensor> tensors, std::string_view role) {
  check(!tensors.empty(), kInvalidArgument, "expected at least one ", role);
  for (const Tensor& tensor : tensors) {
    check(tensor.requires_grad(), kAutogradError, "an ", role, " does not require a gradient: make a leaf with ",
          "{ requiresGrad: true }, and compute from it outside tw.noGrad()");
  }
}

Tensor seed_for(const Tensor& root, const Tensor& gradient) {
  if (!gradient) {
    check(root.numel() == 1, kAutogradError, "an output of shape ", root.shape(),
          " needs a gradient of that shape to start from; pass one, or sum() the output first");
    return full_like(root, 1);
  }
  check(gradient.shape() == root.shape(), kShapeMismatch, "a gradient of shape ", gradient.shape(),
        " does not match an output of shape ", root.shape());
  common_device({root, gradient});
  return gradient;
}

/// A `grad` has its leaf's layout and is shared with nothing, so that optimisers may write to it.
void accumulate(const Tensor& leaf, const Tensor& gradient) {
  Tensor& total = leaf.grad();
  if (total) {
    total = run_op(Op::add, std::array{total, gradient}, GradMode::enabled ? Into::New : Into::FirstOperand);
    return;
  }
  const bool same_layout = gradient.view().permute(leaf.view().memory_order()).is_contiguous();
  if (!GradMode::enabled && same_layout && gradient.is_unique()) {
    total = detach(gradient);
  } else {
    total = copy_(empty_like(leaf), gradient);
  }
}

}  // namespace

void install_gradient_ops() { Tensor::derive_view_edge = derive_view_edge; }

void backward(const Tensor& root, const OptionalTensor& gradient, std::optional<bool> retain_graph, bool create_graph,
              const std::optional<Tensors>& inputs) {
  check_differentiable({&root, 1}, "output");
  if (inputs) check_differentiable(*inputs, "input");
  const auto results = make_pass(retain_graph, create_graph)
                           .run({&root, 1}, std::array{seed_for(root, gradient)}, inputs.value_or(Tensors()));
  const GradMode mode(create_graph);
  for (const auto& [target, total] : results) {
    if (total) accumulate(target, total);
  }
}

std::vector<OptionalTensor> grad(const Tensors& outputs, const Tensors& inputs,
                                 const std::optional<std::vector<OptionalTensor>>& grad_outputs,
                                 std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  check_differentiable(outputs, "output");
  check_differentiable(inputs, "input");
  check(!grad_outputs || grad_outputs->size() == outputs.size(), kInvalidArgument,
        "gradOutputs must have one entry for each of the ", outputs.size(), " outputs");
  Tensors seeds;
  for (size_t i = 0; i < outputs.size(); ++i) {
    seeds.push_back(seed_for(outputs[i], grad_outputs ? (*grad_outputs)[i] : OptionalTensor()));
  }
  std::vector<OptionalTensor> gradients;
  for (const auto& [input, gradient] : make_pass(retain_graph, create_graph).run(outputs, seeds, inputs)) {
    check(gradient || allow_unused, kAutogradError, "input ", gradients.size(),
          " does not affect the outputs; pass { allowUnused: true } to get null for it");
    gradients.emplace_back(gradient);
  }
  return gradients;
}

void set_grad(const Tensor& tensor, const OptionalTensor& gradient) {
  if (gradient) {
    check(!gradient.is(tensor), kInvalidArgument, "a tensor cannot be its own gradient");
    check_alike({tensor, gradient});
    check(gradient.shape() == tensor.shape() && gradient.device() == tensor.device(), kShapeMismatch,
          "a gradient of shape ", gradient.shape(), " does not match a tensor of shape ", tensor.shape());
  }
  tensor.grad() = gradient;
}

}  // namespace tw
