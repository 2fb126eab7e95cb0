#include "autograd/history.h"

namespace tw {

Saved::Saved(const Tensor& input) {
  if (!input || !GradMode::enabled) return;
  view_ = input.view();
  edge_ = input.edge();
  version_ = view_.storage->version();
  is_number_ = input.is_number();
  if (droppables == nullptr) return;
  droppable_ = droppables->emplace_back(make_ref<Droppable>());
  droppable_->view = std::exchange(view_, {});
  droppable_->version = version_;
}

Saved Saved::output(const Tensor& result, int index) {
  Saved saved(result);
  saved.edge_ = {nullptr, index};
  saved.is_output_ = true;
  return saved;
}

Tensor Saved::operator*() const {
  if (droppable_ && !droppable_->view) droppable_->restore();
  const View& view = droppable_ ? droppable_->view : view_;
  if (!view) return {};
  const uint32_t version = droppable_ ? droppable_->version : version_;
  check(view.storage->version() == version, kAutogradError, "a ", view.dtype(), " tensor of shape ", view.shape,
        " that ", running->name, " saved for its gradient has since been changed in place; change a clone() instead");
  Tensor tensor = is_number_ ? Tensor::number(view) : Tensor(view);
  tensor.set_edge(is_output_ ? Edge{Ref(running), edge_.output} : edge_);
  return tensor;
}

void fail_graph_freed(const Node& node) {
  fail(kAutogradError, "what ", node.name,
       " saved was freed by an earlier backward pass; give that one { retainGraph: true } to go through a graph twice");
}

void FormulaNode::add(const Tensor& input, Formula formula, bool saves_tensors) {
  add_input(input);
  formulas_.push_back(std::move(formula));
  saves_tensors_ |= saves_tensors;
}

std::vector<Tensor> FormulaNode::backward(std::span<const Tensor> gradients, const std::vector<bool>& wanted) {
  if (formulas_.empty()) fail_graph_freed(*this);
  std::vector<Tensor> results(formulas_.size());
  for (size_t i = 0; i < formulas_.size(); ++i) {
    if (wanted[i]) results[i] = formulas_[i](gradients[0]);
  }
  return results;
}

void FormulaNode::release_saved() {
  if (saves_tensors_) formulas_.clear();
}

FormulaNode& History::node() {
  if (!node_) node_ = make_ref<FormulaNode>(name_);
  return *node_;
}

Tensor History::output(Tensor result) const {
  if (node_ && is_floating(result.dtype())) result.set_edge({node_});
  return result;
}

}  // namespace tw
