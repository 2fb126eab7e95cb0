// A graph node whose backward is a JavaScript function. js/custom-function.ts is the other end.
#include "bindings/callback.h"
#include "bindings/registry.h"
#include "ops/copying.h"

namespace tw::bindings {
namespace {

class CustomNode final : public Node {
 public:
  /// `callback` takes a gradient for each output, and then the saved tensors.
  CustomNode(TensorFunction callback, int output_count)
      : Node("a custom function", output_count), callback_(std::move(callback)) {}

  Tensors backward(std::span<const Tensor> gradients, const std::vector<bool>& /*wanted*/) override {
    if (freed_) fail_graph_freed(*this);
    Tensors arguments(gradients.begin(), gradients.end());
    for (const Saved& each : saved) arguments.push_back(*each);
    return callback_(arguments);
  }

  void release_saved() override {
    freed_ = !saved.empty();
    saved.clear();
  }

  std::vector<Saved> saved;

 private:
  TensorFunction callback_;
  bool freed_ = false;
};

/// New tensors for the elements of `outputs`, with the node as their history. Every input requires a gradient.
Tensors record_custom(const Tensors& inputs, const Tensors& outputs, const std::vector<OptionalTensor>& saved) {
  const auto node = make_ref<CustomNode>(take_tensor_function(), static_cast<int>(outputs.size()));
  for (const Tensor& input : inputs) node->add_input(input);
  for (const Tensor& tensor : saved) {
    const auto output = std::ranges::find_if(outputs, [&](const Tensor& each) { return each.is(tensor); });
    const bool is_result = output != outputs.end() && is_floating(tensor.dtype()) && !tensor.requires_grad();
    node->saved.push_back(is_result ? Saved::output(tensor, static_cast<int>(output - outputs.begin()))
                                    : Saved(tensor));
  }
  Tensors results;
  for (const Tensor& output : outputs) {
    // An input's history would not hear of a write to a result that shared its elements.
    const auto shares = [&](const Tensor& input) { return input.view().shares_memory(output.view()); };
    results.push_back(std::ranges::any_of(inputs, shares) ? clone(detach(output)) : detach(output));
    if (is_floating(output.dtype())) results.back().set_edge({node, static_cast<int>(results.size()) - 1});
  }
  return results;
}

}  // namespace

void define_custom_functions() {
  define("record_custom", record_custom);
  define_callbacks();
  define_autograd_tools();
  define_tensor_making();
}

}  // namespace tw::bindings
