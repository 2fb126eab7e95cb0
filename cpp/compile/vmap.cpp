// How gradients cross `vmap`. The function records an ordinary graph over one example's tensors. From outside, that
// graph is a single node, whose backward pass is itself a function of one example, run on the same batch.
#include "compile/vmap.h"

#include "compile/vmap_batch.h"
#include "core/override.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/reductions.h"

namespace tw::compile {
namespace {

/// Where one example's graph begins: at an input of `vmap` that requires a gradient.
class ExampleSource final : public Node {
 public:
  static constexpr std::string_view kName = "vmap's input";

  explicit ExampleSource(const Tensor& all) : Node(kName), all{all.edge(), all.form()} {}
  Tensors backward(std::span<const Tensor> /*gradients*/, const std::vector<bool>& /*wanted*/) override { return {}; }

  const Input all;
};

Tensors run_on_batch(const Ref<Batch>& batch, const TensorFunction& function, std::span<const Tensor> inputs);

class VmapNode final : public Node {
 public:
  /// `outputs` are one example's results.
  VmapNode(Ref<Batch> batch, const Tensors& outputs)
      : Node("vmap", static_cast<int>(outputs.size())), batch_(std::move(batch)) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!is_tracked(outputs[i])) continue;
      roots_.push_back({outputs[i].edge(), outputs[i].form()});
      root_outputs_.push_back(i);
    }
    for (const Input& end : find_boundary(roots_, [&](const Node& node) { return !batch_->recorded(node); })) {
      const Node& node = *end.edge.node;
      const bool is_source = node.name == ExampleSource::kName && batch_->recorded(node);
      add_input(is_source ? static_cast<const ExampleSource&>(node).all : end);
      boundary_.push_back(end.edge);
      is_shared_.push_back(!is_source);
    }
  }

  Tensors backward(std::span<const Tensor> gradients, const std::vector<bool>& wanted) override {
    if (!batch_) fail_graph_freed(*this);
    Tensors seeds;
    for (const size_t output : root_outputs_) seeds.push_back(gradients[output]);
    // The example's graph is freed as a whole, in `release_saved`: a higher derivative's node may share parts of it.
    const BackwardPass pass = make_backward_pass(true, GradMode::enabled);
    Tensors results = run_on_batch(
        batch_, [&](const Tensors& examples) { return pass.run_to(roots_, examples, boundary_, wanted); }, seeds);
    batch_->sweep();
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i] && is_shared_[i]) results[i] = sum(results[i], Dims{0});
    }
    return results;
  }

  void release_saved() override {
    roots_.clear();
    boundary_.clear();
    batch_ = nullptr;
  }

 private:
  Ref<Batch> batch_;
  std::vector<Input> roots_;
  std::vector<size_t> root_outputs_;
  /// Where the example's graph ends, for each of this node's inputs, and whether all the examples share that tensor.
  std::vector<Edge> boundary_;
  std::vector<bool> is_shared_;
};

/// Inputs and results may be undefined.
Tensors run_on_batch(const Ref<Batch>& batch, const TensorFunction& function, std::span<const Tensor> inputs) {
  Tensors examples;
  Tensors outputs;
  {
    const ActiveBatch active(*batch);
    // A checkpoint around this call would restore placeholders that belong to another batch.
    const Override kept(Saved::droppables, nullptr);
    for (const Tensor& input : inputs) {
      const Tensor& example =
          examples.emplace_back(input ? Tensor(batch->add(input.view(), !is_tracked(input))) : input);
      if (is_tracked(input)) example.set_edge({make_ref<ExampleSource>(input)});
    }
    outputs = function(examples);
    for (const Tensor& output : outputs) is_tracked(output);  // A view derives its edge when that is first needed.
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    check(is_tracked(inputs[i]) || !is_tracked(examples[i]) || examples[i].is_leaf(), kAutogradError,
          "under vmap, an input cannot be changed in place with values that require a gradient");
  }

  const Ref<Node> node = std::ranges::any_of(outputs, is_tracked) ? make_ref<VmapNode>(batch, outputs) : nullptr;
  Tensors results(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    results[i] = Tensor(batch->lift(outputs[i].view()));
    if (!is_tracked(outputs[i])) continue;
    // An input's history would not hear of a write to a result that shared its elements.
    const auto shares = [&](const Tensor& input) { return input && input.view().shares_memory(results[i].view()); };
    if (std::ranges::any_of(inputs, shares)) results[i] = clone(results[i]);
    results[i].set_edge({node, static_cast<int>(i)});
  }
  return results;
}

}  // namespace

Tensors vmap(const TensorFunction& function, const Tensors& inputs, Randomness randomness) {
  check(!inputs.empty(), kInvalidArgument, "no argument is mapped over");
  for (const Tensor& input : inputs) {
    check(input.size(0) == inputs[0].size(0), kShapeMismatch, "the mapped dimensions have different sizes, ",
          inputs[0].size(0), " and ", input.size(0));
  }
  const auto batch = make_ref<Batch>(inputs[0].size(0), randomness);
  Tensors results = run_on_batch(batch, function, inputs);
  batch->sweep();
  const bool is_in_graph = batch->use_count() > 1;
  check(is_in_graph || !batch->is_referred_to(), kInvalidArgument,
        "the function kept a tensor that holds one example's values, which has no meaning outside it; return it");
  return results;
}

}  // namespace tw::compile
