#include "ops/checkpoint.h"

#include "core/override.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/random.h"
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

using Droppables = std::vector<Ref<Droppable>>;

/// Runs a function, and gives its outputs with what their graph saved, in order.
std::pair<Tensors, Droppables> run_noting_saved(const TensorFunction& function, const Tensors& inputs) {
  Droppables saved;
  const Override noting(Saved::droppables, &saved);
  Tensors outputs = function(inputs);
  // An op saves its operands before it knows whether any needs a gradient. Only what a node has kept counts.
  std::erase_if(saved, [](const Ref<Droppable>& each) { return each->use_count() == 1; });
  return {std::move(outputs), std::move(saved)};
}

/// What it takes to bring back the tensors that one checkpoint dropped. Each of them holds a reference to this.
class Recomputation final : public RefCounted {
 public:
  Recomputation(TensorFunction function, const Tensors& inputs, bool preserves_random_state)
      : function_(std::move(function)), inputs_(inputs.begin(), inputs.end()) {
    if (preserves_random_state) stream_ = random_stream();
  }

  void drop(Droppable& saved) {
    const auto place = std::make_shared<Place>(&saved, Form{saved.view.shape, saved.view.dtype(), saved.view.device()});
    places_.push_back(place);
    saved.restore = [self = Ref(this), place] { self->run(); };
    saved.view = {};
  }

 private:
  struct Place {
    Droppable* saved;
    Form form;
  };

  void run() {
    Tensors inputs;
    for (const Saved& each : inputs_) inputs.push_back(*each);
    const GradMode recording(true);
    std::optional<Override<RandomStream>> rewound;
    if (stream_) rewound.emplace(random_stream(), *stream_);
    const auto [outputs, again] = run_noting_saved(function_, inputs);

    constexpr std::string_view kAdvice = "; a checkpointed function must do the same each time";
    check(again.size() == places_.size(), kAutogradError, "a checkpoint saved ", places_.size(), " tensors, but ",
          again.size(), " when it ran again", kAdvice);
    for (size_t i = 0; i < places_.size(); ++i) {
      const std::shared_ptr<Place> place = places_[i].lock();
      if (!place) continue;
      const View& view = again[i]->view;
      const auto& [shape, dtype, device] = place->form;
      check(view.shape == shape && view.dtype() == dtype && view.device() == device, kAutogradError,
            "a checkpoint saved a ", dtype, " tensor of shape ", shape, ", but a ", view.dtype(), " one of shape ",
            view.shape, " when it ran again", kAdvice);
      place->saved->view = view;
      place->saved->version = again[i]->version;
    }
  }

  TensorFunction function_;
  std::vector<Saved> inputs_;
  std::optional<RandomStream> stream_;
  /// Weak, so that the backward pass frees each tensor as soon as it has used it.
  std::vector<std::weak_ptr<Place>> places_;
};

}  // namespace

Tensors checkpoint_closure(const TensorFunction& function, const Tensors& inputs, bool preserves_random_state) {
  if (!GradMode::enabled) return function(inputs);
  const auto recomputation = make_ref<Recomputation>(function, inputs, preserves_random_state);
  auto [outputs, saved] = run_noting_saved(function, inputs);
  for (const Ref<Droppable>& each : saved) recomputation->drop(*each);
  return std::move(outputs);
}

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
