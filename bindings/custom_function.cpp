// A graph node whose backward is a JavaScript function. js/custom-function.ts is the other end.
#include "bindings/callback.h"
#include "bindings/complex_forms.h"
#include "complex/backward.h"
#include "complex/history.h"
#include "ops/copying.h"

namespace tw::bindings {
namespace {

class CustomNode final : public Node {
 public:
  /// `callback` takes a gradient for each output, and then the saved tensors.
  CustomNode(std::function<FieldTensors(const FieldTensors&)> callback, const FieldTensors& inputs,
             const FieldTensors& outputs)
      : Node("a custom function", static_cast<int>(outputs.size())),
        callback_(std::move(callback)),
        input_kinds_(kinds_of(inputs)),
        output_kinds_(kinds_of(outputs)) {
    for (const FieldTensor& input : inputs) add_input(input.data);
  }

  Tensors backward(std::span<const Tensor> gradients, const std::vector<bool>& /*wanted*/) override {
    if (freed_) fail_graph_freed(*this);
    FieldTensors arguments = any_field::with_kinds(gradients, output_kinds_);
    for (const FieldSaved& each : saved) arguments.push_back(*each);
    const FieldTensors results = callback_(arguments);
    for (size_t i = 0; i < results.size(); ++i) check_gradient_kind(results[i], input_kinds_[i]);
    return data_of(results);
  }

  void release_saved() override {
    freed_ = !saved.empty();
    saved.clear();
  }

  std::vector<FieldSaved> saved;

 private:
  std::function<FieldTensors(const FieldTensors&)> callback_;
  any_field::Kinds input_kinds_;
  any_field::Kinds output_kinds_;
  bool freed_ = false;
};

/// New tensors for the elements of `outputs`, with the node as their history. Every input requires a gradient.
FieldTensors record_custom(const FieldTensors& inputs, const FieldTensors& outputs,
                           const std::vector<std::optional<FieldTensor>>& saved) {
  const auto node = make_ref<CustomNode>(take_tensor_function(), inputs, outputs);
  for (const std::optional<FieldTensor>& each : saved) {
    const FieldTensor tensor = each.value_or(FieldTensor());
    const auto output = std::ranges::find_if(outputs, [&](const FieldTensor& out) { return out.data.is(tensor.data); });
    const bool is_result = output != outputs.end() && is_floating(tensor.data.dtype()) && !tensor.data.requires_grad();
    node->saved.push_back(is_result ? FieldSaved::output(tensor, static_cast<int>(output - outputs.begin()))
                                    : FieldSaved(tensor));
  }
  FieldTensors results;
  for (const FieldTensor& output : outputs) {
    // An input's history would not hear of a write to a result that shared its elements.
    const auto shares = [&](const FieldTensor& input) { return input.data.view().shares_memory(output.data.view()); };
    results.push_back(std::ranges::any_of(inputs, shares) ? clone(detach(output)) : detach(output));
    if (is_floating(output.data.dtype())) results.back().data.set_edge({node, static_cast<int>(results.size()) - 1});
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
