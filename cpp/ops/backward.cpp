#include "ops/backward.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/strided.h"

namespace tw {
namespace {

void refuse_nan(const Node& node, const Tensor& gradient) {
  require_none(isnan(gradient), kAutogradError, concat("the gradient of ", node.name, " is NaN", node.origin));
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

Tensors seeds_for(const Tensors& roots, const std::optional<std::vector<OptionalTensor>>& given,
                  std::string_view name) {
  check(!given || given->size() == roots.size(), kInvalidArgument, name, " must have one entry for each of the ",
        roots.size(), " outputs");
  Tensors seeds;
  for (size_t i = 0; i < roots.size(); ++i) seeds.push_back(seed_for(roots[i], given ? (*given)[i] : OptionalTensor()));
  return seeds;
}

bool has_form(const Tensor& tensor, const Form& form) {
  return tensor.shape() == form.shape && tensor.dtype() == form.dtype && tensor.device() == form.device;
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

BackwardPass make_backward_pass(std::optional<bool> retain_graph, bool create_graph) {
  return {
      .add = [](const Tensor& a, const Tensor& b) { return a + b; },
      .conform = [](const Tensor& g,
                    const Form& form) { return to(sum_to_size(g, form.shape), form.dtype, form.device); },
      .retain_graph = retain_graph.value_or(create_graph),
      .create_graph = create_graph,
      .inspect = checks_for_nan ? refuse_nan : nullptr,
  };
}

void backward(const Tensor& root, const OptionalTensor& gradient, std::optional<bool> retain_graph, bool create_graph,
              const std::optional<Tensors>& inputs) {
  backward_from_all({root}, std::vector{gradient}, retain_graph, create_graph, inputs);
}

void backward_from_all(const Tensors& roots, const std::optional<std::vector<OptionalTensor>>& gradients,
                       std::optional<bool> retain_graph, bool create_graph, const std::optional<Tensors>& inputs) {
  check_differentiable(roots, "output");
  if (inputs) check_differentiable(*inputs, "input");
  BackwardPass pass = make_backward_pass(retain_graph, create_graph);
  pass.includes_retained = true;
  auto results = pass.run(roots, seeds_for(roots, gradients, "gradTensors"), inputs.value_or(Tensors()));
  for (auto& [target, total] : results) {
    if (!total) continue;
    check(total.shape() == target.shape(), kAutogradError, "a leaf's data was replaced by some of shape ",
          target.shape(), " after it was used");
    total = to(total, target.dtype(), target.device());
  }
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
  const Tensors seeds = seeds_for(outputs, grad_outputs, "gradOutputs");
  std::vector<OptionalTensor> gradients;
  for (const auto& [input, gradient] : make_backward_pass(retain_graph, create_graph).run(outputs, seeds, inputs)) {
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

void assign_data(const Tensor& tensor, const Tensor& data) {
  check(is_floating(data.dtype()) || !tensor.requires_grad(), kInvalidDType,
        "a tensor that requires a gradient cannot take data of ", data.dtype());
  check(tensor.is_leaf() || has_form(data, tensor.form()), kAutogradError,
        "only a leaf can take data of another shape, dtype or device");
  if (Tensor& gradient = tensor.grad()) {
    if (gradient.shape() == data.shape()) {
      relocate(gradient, data.dtype(), data.device());
    } else {
      gradient = {};
    }
  }
  tensor.set_view(data.view());
}

Ref<Hook> register_hook(const Tensor& tensor, std::function<Tensor(const Tensor&)> function) {
  check(tensor.requires_grad(), kAutogradError, "this tensor does not require a gradient, so a hook would never run");
  auto hook = make_ref<Hook>();
  hook->output = tensor.edge().output;
  hook->function = [function = std::move(function)](const Tensor& gradient) {
    Tensor result = function(gradient);
    if (!result) return gradient;
    check(has_form(result, gradient.form()), kAutogradError, "a hook was given a ", gradient.dtype(),
          " gradient of shape ", gradient.shape(), " on '", gradient.device(), "', but returned a ", result.dtype(),
          " one of shape ", result.shape(), " on '", result.device(), "'");
    return result;
  };
  std::vector<Ref<Hook>>& hooks = tensor.edge().node->hooks;
  std::erase_if(hooks, [](const Ref<Hook>& each) { return !each->function; });
  hooks.push_back(hook);
  return hook;
}

bool depends_on_others(const Tensors& outputs, const Tensors& leaves) {
  std::vector<Node::Input> roots;
  for (const Tensor& output : outputs) {
    if (output.requires_grad()) roots.push_back({output.edge(), output.form()});
  }
  return std::ranges::any_of(find_boundary(roots, [](const Node&) { return false; }), [&](const Node::Input& end) {
    const Leaf* leaf = end.edge.node->as_leaf();
    if (leaf == nullptr) return true;
    const Tensor tensor = leaf->tensor();
    return tensor && std::ranges::none_of(leaves, [&](const Tensor& own) { return own.is(tensor); });
  });
}

}  // namespace tw
