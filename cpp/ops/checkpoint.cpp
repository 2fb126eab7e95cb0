#include "ops/checkpoint.h"

#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/views.h"

namespace tw {
namespace {

class JointNode final : public Node {
 public:
  JointNode(std::string_view name, const Tensors& inputs, JointFormula formula)
      : Node(name), formula_(std::move(formula)) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      saved_.emplace_back(inputs[i]);
      if (!is_tracked(inputs[i])) continue;
      add_input(inputs[i]);
      tracked_.push_back(i);
    }
  }

  Tensors backward(std::span<const Tensor> gradients, const std::vector<bool>& wanted) override {
    if (saved_.empty()) fail_graph_freed(*this);
    Tensors inputs;
    for (const Saved& each : saved_) inputs.push_back(*each);
    std::vector<bool> wanted_inputs(inputs.size());
    for (size_t i = 0; i < tracked_.size(); ++i) wanted_inputs[tracked_[i]] = wanted[i];
    const Tensors all = formula_(inputs, wanted_inputs, gradients[0]);
    Tensors results;
    for (const size_t input : tracked_) results.push_back(all[input]);
    return results;
  }

  void release_saved() override { saved_.clear(); }

 private:
  JointFormula formula_;
  std::vector<Saved> saved_;
  std::vector<size_t> tracked_;  ///< Which of the op's inputs each of the node's inputs is.
};

}  // namespace

Tensor record_jointly(std::string_view name, const Tensors& inputs, Tensor result, JointFormula formula) {
  if (std::ranges::any_of(inputs, is_tracked)) result.set_edge({make_ref<JointNode>(name, inputs, std::move(formula))});
  return result;
}

Tensors recompute_gradients(const std::function<Tensor(const Tensors&)>& function, const Tensors& inputs,
                            const std::vector<bool>& wanted, const Tensor& gradient) {
  const bool create_graph = GradMode::enabled;
  const GradMode recording(true);
  Tensors arguments = inputs;
  Tensors targets;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    // Each argument is a tensor of its own, so that one given twice gets its two partial derivatives apart.
    arguments[i] = create_graph ? view(inputs[i], inputs[i].shape()) : detach(inputs[i]);
    if (!wanted[i]) continue;
    arguments[i].set_requires_grad(true);
    targets.push_back(arguments[i]);
  }
  const std::vector<OptionalTensor> found =
      grad({function(arguments)}, targets, std::vector<OptionalTensor>{gradient}, {}, create_graph, true);
  Tensors gradients(inputs.size());
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (wanted[i]) gradients[i] = found[next++];
  }
  return gradients;
}

Tensor checkpoint(std::string_view name, const Tensors& inputs, std::function<Tensor(const Tensors&)> function) {
  Tensor result;
  {
    const GradMode untracked(false);
    result = function(inputs);
  }
  return record_jointly(name, inputs, std::move(result), std::bind_front(recompute_gradients, std::move(function)));
}

}  // namespace tw
