// Hooks, checkpoints, anomaly detection and the function transforms.
#include <map>

#include "bindings/callback.h"
#include "bindings/complex_forms.h"
#include "compile/vmap.h"
#include "complex/backward.h"
#include "ops/backward.h"

namespace tw::bindings {
namespace {

/// The hooks that JavaScript can still remove, by number. A hook leaves when its node is freed.
std::map<int64_t, Hook*> live_hooks;

class HookListing {
 public:
  HookListing() : id(++last_id) {}
  HookListing(const HookListing&) = delete;
  HookListing& operator=(const HookListing&) = delete;
  ~HookListing() { live_hooks.erase(id); }

  const int64_t id;

 private:
  static inline int64_t last_id = 0;
};

int64_t register_callback_hook(const FieldTensor& tensor) {
  const auto listing = std::make_shared<HookListing>();
  const auto function = [listing, callback = take_tensor_function(),
                         is_complex = tensor.is_complex](const Tensor& gradient) {
    const FieldTensor result = callback({FieldTensor(gradient, is_complex)})[0];
    check_gradient_kind(result, is_complex);
    return result.data;
  };
  live_hooks[listing->id] = register_hook(tensor.data, function).get();
  return listing->id;
}

void remove_hook(int64_t id) {
  if (const auto found = live_hooks.find(id); found != live_hooks.end()) found->second->function = nullptr;
}

emscripten::val origin_callback;

/// Gives the previous settings.
std::vector<bool> set_anomaly_mode(bool is_on, bool check_nan) {
  origin_callback = take_callback();
  constexpr auto kDescribe = +[] { return origin_callback().as<std::string>(); };
  const bool was_on = std::exchange(Node::describe_origin, is_on ? kDescribe : nullptr) != nullptr;
  return {was_on, std::exchange(checks_for_nan, is_on && check_nan)};
}

/// Runs a transform of real functions, such as `vmap`, on JavaScript's function, whose tensors may be complex.
FieldTensors transform_callback(const FieldTensors& inputs,
                                const std::function<Tensors(const TensorFunction&, const Tensors&)>& transform) {
  const auto output_kinds = std::make_shared<any_field::Kinds>();
  const auto on_data = [=, callback = take_tensor_function(), kinds = kinds_of(inputs)](const Tensors& data) {
    const FieldTensors outputs = callback(any_field::with_kinds(data, kinds));
    *output_kinds = kinds_of(outputs);
    return data_of(outputs);
  };
  const Tensors outputs = transform(on_data, data_of(inputs));
  return any_field::with_kinds(outputs, *output_kinds);
}

FieldTensors checkpoint_callback(const FieldTensors& inputs, bool preserves_random_state) {
  return transform_callback(inputs, [&](const TensorFunction& function, const Tensors& data) {
    return checkpoint_closure(function, data, preserves_random_state);
  });
}

FieldTensors vmap_callback(const FieldTensors& inputs, std::string_view randomness) {
  const int choice = choose("randomness", randomness, {"error", "same", "different"});
  return transform_callback(inputs, [&](const TensorFunction& function, const Tensors& data) {
    return compile::vmap(function, data, static_cast<compile::Randomness>(choice));
  });
}

}  // namespace

void define_autograd_tools() {
  define("register_hook", register_callback_hook);
  define("remove_hook", remove_hook);
  define("retain_grad", [](const AnyTensor& self) { self.values.retain_grad(); });
  define("retains_grad", [](const AnyTensor& self) { return self.values.retains_grad(); });
  define("detach_in_place_", [](const AnyTensor& self) { self.values.detach_in_place(); });
  define("assign_data", assign_data);
  define("backward_from_all", backward_from_all);
  define("set_anomaly_mode", set_anomaly_mode);
  define("checkpoint", checkpoint_callback);
  define("depends_on_others", depends_on_others);
  define("vmap", vmap_callback);
  define("is_batching", compile::is_batching);
  define("is_eager_forced", [] { return compile::is_batching() || Node::describe_origin != nullptr; });
}

}  // namespace tw::bindings
