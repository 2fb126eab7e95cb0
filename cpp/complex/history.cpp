#include "complex/history.h"

namespace tw::any_field {
namespace {

/// A gradient as the data of an input of this kind. The backward pass sees to its shape, precision and device.
Tensor gradient_data(const FieldTensor& gradient, bool is_complex) {
  if (!gradient || gradient.is_complex == is_complex) return gradient.data;
  return is_complex ? to(gradient, complex_type(gradient.data.dtype())).data : real(gradient);
}

class FieldNode final : public Node {
 public:
  FieldNode(std::string_view name, const FieldTensors& inputs, const FieldTensors& outputs, JointFormula formula)
      : Node(name, static_cast<int>(outputs.size())), outputs_(kinds_of(outputs)), formula_(std::move(formula)) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!is_tracked(inputs[i])) continue;
      add_input(inputs[i].data);
      tracked_.emplace_back(i, inputs[i].is_complex);
    }
  }

  Tensors backward(std::span<const Tensor> gradients, const std::vector<bool>& /*wanted*/) override {
    if (!formula_) fail_graph_freed(*this);
    const FieldTensors found = formula_(with_kinds(gradients, outputs_));
    Tensors results;
    for (const auto& [index, is_complex] : tracked_) results.push_back(gradient_data(found[index], is_complex));
    return results;
  }

  void release_saved() override { formula_ = nullptr; }

 private:
  std::vector<std::pair<size_t, bool>> tracked_;
  Kinds outputs_;
  JointFormula formula_;
};

}  // namespace

FieldSaved FieldSaved::output(const FieldTensor& result, int index) {
  FieldSaved saved;
  saved.data_ = Saved::output(result.data, index);
  saved.is_complex_ = result.is_complex;
  return saved;
}

void FieldHistory::add(const FieldTensor& tensor, Formula formula, bool saves) {
  const auto on_data = [formula = std::move(formula), from = result_.is_complex,
                        to = tensor.is_complex](const Tensor& g) { return gradient_data(formula({g, from}), to); };
  history_.input(tensor.data, on_data, saves);
}

void record_gradients(std::string_view name, const FieldTensors& inputs, const FieldTensors& outputs,
                      JointFormula formula) {
  if (std::ranges::none_of(inputs, [](const FieldTensor& input) { return is_tracked(input); })) return;
  const auto node = make_ref<FieldNode>(name, inputs, outputs, std::move(formula));
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i] && is_floating(outputs[i].data.dtype())) outputs[i].data.set_edge({node, i});
  }
}

}  // namespace tw::any_field
