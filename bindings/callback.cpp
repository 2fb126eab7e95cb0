#include "bindings/callback.h"

#include <emscripten/bind.h>

#include "bindings/complex_forms.h"
#include "core/override.h"

namespace tw::bindings {
namespace {

/// What crosses to JavaScript while a callback runs, and what comes back.
struct Exchange {
  FieldTensors arguments;
  FieldTensors results;
};

Exchange* exchange = nullptr;
emscripten::val next_callback;

}  // namespace

emscripten::val take_callback() { return std::exchange(next_callback, {}); }

std::function<FieldTensors(const FieldTensors&)> take_tensor_function() {
  return [callback = take_callback()](const FieldTensors& arguments) {
    Exchange mine{arguments, {}};
    const Override current(exchange, &mine);
    check(callback().isTrue(), kAutogradError, "a callback failed");
    return mine.results;
  };
}

EMSCRIPTEN_BINDINGS(callbacks) {
  emscripten::function("setNextCallback", +[](emscripten::val callback) { next_callback = std::move(callback); });
}

void define_callbacks() {
  define("callback_arguments", [] { return std::move(exchange->arguments); });
  define("callback_results", [](const std::vector<std::optional<FieldTensor>>& results) {
    for (const std::optional<FieldTensor>& result : results)
      exchange->results.push_back(result.value_or(FieldTensor()));
  });
}

}  // namespace tw::bindings
