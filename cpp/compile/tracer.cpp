#include "compile/tracer.h"

#include "ops/copying.h"

namespace tw::compile {
namespace {

constexpr std::string_view kDifferentiable = "gives a result that requires a gradient; use tw.noGrad() or detach()";

/// Whether a backward pass has used up any of a tensor's history.
bool is_spent(const Tensor& tensor) {
  std::vector<const Node*> pending{tensor.edge().node.get()};
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->is_spent) return true;
    for (const Node::Input& input : node->inputs()) {
      if (seen.insert(input.edge.node.get()).second) pending.push_back(input.edge.node.get());
    }
  }
  return false;
}

}  // namespace

Tracer::Tracer(const Tensors& arguments, bool defers) : recorder_(defers) {
  for (const Tensor& argument : arguments) add_input(argument, true);
}

bool Tracer::capture(const Tensor& tensor) {
  if (!known_.insert(&tensor.view()).second) return false;
  add_input(tensor, false);
  return true;
}

// A gradient is a new tensor after each backward pass, so it is found through its owner, like an argument.
void Tracer::add_input(const Tensor& tensor, bool is_argument) {
  const Tensor& grad = tensor.grad();
  if (grad) known_.insert(&grad.view());
  trace_.inputs.push_back({
      .captured = is_argument ? Tensor() : tensor,
      .view = is_argument ? recorder_.provided(tensor.view()) : recorder_.captured(tensor.view()),
      .requires_grad = tensor.requires_grad(),
      .is_leaf = tensor.is_leaf(),
      .grad = grad ? recorder_.provided(grad.view()) : View(),
  });
  const Ref<Node> node = tensor.is_leaf() ? nullptr : tensor.edge().node;
  before_.push_back({tensor, tensor.view(), grad, node, node ? node->passes : 0});
}

Tensors Tracer::seal(const Tensors& outputs) {
  Tensors sealed;
  for (const Tensor& output : outputs) {
    const bool keeps_history = output.requires_grad() && !is_spent(output);
    if (keeps_history) fall_back(kDifferentiable);
    trace_.outputs.push_back(recorder_.result(output.view()));
    sealed.push_back(keeps_history ? output : detach(output));
  }
  return sealed;
}

void Tracer::note_effects(const InputSnapshot& before, TraceInput& source) {
  const auto& [tensor, view, grad, node, passes] = before;
  if (!tensor.view().same_elements(view)) fall_back("moves a tensor from outside it");
  if (tensor.is_leaf() ? static_cast<bool>(node) : tensor.edge().node != node) fall_back(kDifferentiable);
  if (node && node->passes != passes) fall_back("sends gradients into a graph from outside it");
  source.requires_grad_after = tensor.requires_grad();
  source.replaces_grad = !tensor.grad().is(grad);
  if (!source.replaces_grad) return;
  recorder_.run_deferred();
  if (!tensor.grad()) return;
  if (tensor.grad().requires_grad()) fall_back(kDifferentiable);
  source.new_grad = recorder_.result(tensor.grad().view());
}

Trace Tracer::finish() {
  for (size_t i = 0; i < before_.size(); ++i) note_effects(before_[i], trace_.inputs[i]);
  if (random_stream().seedings != stream_.seedings) fall_back("reads or sets the state of the random numbers");
  trace_.made_state = recorder_.fallback_reason != kDifferentiable && recorder_.has_escaped_tensors();
  if (trace_.made_state) fall_back("keeps new tensors in every call; return them, or update the old ones in place");

  trace_.fallback_reason = recorder_.fallback_reason;
  trace_.random_draws = random_stream().draws - stream_.draws;
  if (trace_.fallback_reason.empty()) trace_.commands = std::move(recorder_.commands);
  for (Command& command : trace_.commands) {
    if (auto* random = std::get_if<Random>(&command)) random->draw -= stream_.draws;
  }
  return std::move(trace_);
}

}  // namespace tw::compile
