#include "bindings/callback.h"

#include <emscripten/bind.h>

#include "bindings/registry.h"
#include "core/override.h"

namespace tw::bindings {
namespace {

using MaybeTensors = std::vector<OptionalTensor>;

/// What crosses to JavaScript while a callback runs, and what comes back.
struct Exchange {
  MaybeTensors arguments;
  MaybeTensors results;
};

Exchange* exchange = nullptr;
emscripten::val next_callback;

}  // namespace

emscripten::val take_callback() { return std::exchange(next_callback, {}); }

TensorFunction take_tensor_function() {
  return [callback = take_callback()](const Tensors& arguments) {
    Exchange mine{{arguments.begin(), arguments.end()}, {}};
    const Override current(exchange, &mine);
    check(callback().isTrue(), kAutogradError, "a callback failed");
    return Tensors(mine.results.begin(), mine.results.end());
  };
}

EMSCRIPTEN_BINDINGS(callbacks) {
  emscripten::function("setNextCallback", +[](emscripten::val callback) { next_callback = std::move(callback); });
}

void define_callbacks() {
  define("callback_arguments", [] { return std::move(exchange->arguments); });
  define("callback_results", [](const MaybeTensors& results) { exchange->results = results; });
}

}  // namespace tw::bindings
