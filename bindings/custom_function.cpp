// A graph node whose backward is a JavaScript function. js/custom-function.ts is the other end.
#include <emscripten/bind.h>
#include <emscripten/val.h>

#include "bindings/registry.h"
#include "ops/copying.h"

namespace tw::bindings {
namespace {

using MaybeTensors = std::vector<OptionalTensor>;

/// What crosses to JavaScript while a backward function runs, and what comes back.
struct Exchange {
  std::vector<MaybeTensors> arguments;
  MaybeTensors results;
};

Exchange* exchange = nullptr;
emscripten::val next_callback;

class CustomNode final : public Node {
 public:
  CustomNode(emscripten::val callback, int output_count)
      : Node("a custom function", output_count), callback_(std::move(callback)) {}

  std::vector<Tensor> backward(std::span<const Tensor> gradients, const std::vector<bool>& /*wanted*/) override {
    if (freed_) fail_graph_freed(*this);
    Exchange mine{{MaybeTensors(gradients.begin(), gradients.end()), {}}, {}};
    for (const Saved& each : saved) mine.arguments[1].emplace_back(*each);
    Exchange* const outer = std::exchange(exchange, &mine);
    const bool succeeded = callback_().isTrue();
    exchange = outer;
    check(succeeded, kAutogradError, "a custom function's backward failed");
    return {mine.results.begin(), mine.results.end()};
  }

  void release_saved() override {
    freed_ = !saved.empty();
    saved.clear();
  }

  std::vector<Saved> saved;

 private:
  emscripten::val callback_;
  bool freed_ = false;
};

/// New tensors for the elements of `outputs`, with the node as their history. Every input requires a gradient.
Tensors record_custom(const Tensors& inputs, const Tensors& outputs, const MaybeTensors& saved) {
  const auto node = make_ref<CustomNode>(std::exchange(next_callback, {}), static_cast<int>(outputs.size()));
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
    const auto shares = [&](const Tensor& input) { return input.view().storage == output.view().storage; };
    results.push_back(std::ranges::any_of(inputs, shares) ? clone(detach(output)) : detach(output));
    if (is_floating(output.dtype())) results.back().set_edge({node, static_cast<int>(results.size()) - 1});
  }
  return results;
}

}  // namespace

EMSCRIPTEN_BINDINGS(custom_functions) {
  emscripten::function("setNextCallback", +[](emscripten::val callback) { next_callback = std::move(callback); });
}

void define_custom_functions() {
  define("record_custom", record_custom);
  define("custom_arguments", [] { return std::move(exchange->arguments); });
  define("custom_results", [](const MaybeTensors& results) { exchange->results = results; });
}

}  // namespace tw::bindings
