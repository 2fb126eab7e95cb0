// Hooks, checkpoints, anomaly detection and the function transforms.
#include <map>

#include "bindings/callback.h"
#include "bindings/registry.h"
#include "compile/vmap.h"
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

int64_t register_callback_hook(const Tensor& tensor) {
  const auto listing = std::make_shared<HookListing>();
  const auto function = [listing, callback = take_tensor_function()](const Tensor& gradient) {
    return callback({gradient})[0];
  };
  live_hooks[listing->id] = register_hook(tensor, function).get();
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

Tensors vmap_callback(const Tensors& inputs, std::string_view randomness) {
  const TensorFunction function = take_tensor_function();
  const int choice = choose("randomness", randomness, {"error", "same", "different"});
  return compile::vmap(function, inputs, static_cast<compile::Randomness>(choice));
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
  define("checkpoint", [](const Tensors& inputs, bool preserves_random_state) {
    return checkpoint_closure(take_tensor_function(), inputs, preserves_random_state);
  });
  define("depends_on_others", depends_on_others);
  define("vmap", vmap_callback);
  define("is_batching", compile::is_batching);
  define("is_eager_forced", [] { return compile::is_batching() || Node::describe_origin != nullptr; });
}

}  // namespace tw::bindings
