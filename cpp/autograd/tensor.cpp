#include "autograd/tensor.h"

namespace tw {
namespace {

uint64_t sequence_of(const Edge& edge) { return edge.node ? edge.node->sequence() : 0; }

}  // namespace

Tensor::Tensor(View view) : body_(make_ref<TensorBody>(std::move(view))) {}

Tensor Tensor::number(View view) {
  Tensor tensor(std::move(view));
  tensor.body_->is_number = true;
  return tensor;
}

bool Tensor::is_unique() const {
  if (&view().storage->owner() != view().storage.get()) return false;
  const Tensor& owner = body_->base;
  if (owner && owner.body_->use_count() > 1) return false;
  return body_->use_count() == 1 && view().storage->use_count() == (owner ? 2 : 1);
}

void Tensor::set_view(View view) const {
  body_->view = std::move(view);
  body_->base = {};
}

const Tensor& Tensor::base() const {
  Tensor& base = body_->base;
  if (base && base.view().storage != view().storage) base = {};
  return base;
}

void Tensor::set_base(const Tensor& source) const {
  body_->base = source.base() ? source.base() : source;
  body_->base_sequence = sequence_of(body_->base.edge());
}

const Edge& Tensor::edge() const {
  if (body_->base && base() && body_->base_sequence != sequence_of(base().edge())) {
    const GradMode recording(true);
    set_edge(derive_view_edge(base(), view()));
    body_->base_sequence = sequence_of(base().edge());
  }
  return body_->edge;
}

void Tensor::set_edge(Edge edge) const {
  body_->edge = std::move(edge);
  if (body_->retains_grad && body_->edge.node) body_->edge.node->retainers.push_back(body_->leaf);
}

void Tensor::retain_grad() const {
  check(requires_grad(), kAutogradError, "this tensor does not require a gradient, so it has none to retain");
  if (is_leaf() || std::exchange(body_->retains_grad, true)) return;
  if (!body_->leaf) body_->leaf = make_ref<Leaf>(body_.get());
  set_edge(edge());
}

void Tensor::detach_in_place() const {
  check(!base(), kAutogradError, "a view cannot be detached in place; use detach()");
  body_->retains_grad = false;
  body_->edge = {};
}

bool Tensor::is_leaf() const { return !requires_grad() || edge().node.get() == body_->leaf.get(); }

void Tensor::set_requires_grad(bool requires_grad) const {
  if (requires_grad == this->requires_grad()) return;
  check(is_leaf(), kAutogradError, "requiresGrad can only be changed on a leaf; use detach() to leave the graph");
  check(is_floating(dtype()), kInvalidDType, "only floating tensors can require gradients, not ", dtype());
  if (!body_->leaf) body_->leaf = make_ref<Leaf>(body_.get());
  body_->edge = requires_grad ? Edge{body_->leaf} : Edge{};
  body_->base = {};
}

Tensor Leaf::tensor() const {
  Tensor tensor;
  tensor.body_ = Ref(body_);
  return tensor;
}

}  // namespace tw
